import { SlipwayError } from '../model/errors.ts';
import { hasCode } from '../kube/errors.ts';

/** Explains a refusal of something that only an administrator may do. Any other failure stays as it is. */
export function asAdministrators(error: unknown, doing: string): unknown {
  if (!hasCode(error, 403)) return error;
  return new SlipwayError(`${doing} takes a cluster administrator's kubeconfig: ${error.message}`, { cause: error });
}

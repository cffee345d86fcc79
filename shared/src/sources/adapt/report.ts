import { InputError } from '../../model/errors.ts';
import type { KubeObject } from '../../kube/object.ts';
import type { PlannedObject } from '../../config/context.ts';

export type Note = (object: KubeObject, change: string) => void;

export function nameOf({ kind, metadata }: KubeObject): string {
  return `${kind} ${metadata.name}`;
}

/** `reason` follows the object's name. */
export function refusal({ object, origin }: PlannedObject, reason: string): InputError {
  return new InputError({
    ...origin,
    message: `${nameOf(object)} ${reason}. To leave it out, give the source "skip: ${object.kind}/${object.metadata.name}".`,
  });
}

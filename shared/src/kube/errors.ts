import { SlipwayError } from '../model/errors.ts';

interface StatusBody {
  message?: string;
  reason?: string;
  details?: { causes?: { reason?: string; message?: string; field?: string }[] };
}

/** The API server said no. */
export class KubeError extends SlipwayError {
  override name = 'KubeError';
  readonly code: number;
  readonly status: StatusBody;
  /** Seconds that the server asked us to wait. */
  readonly retryAfter: number;

  constructor(code: number, status: StatusBody, retryAfter = 0) {
    super(
      code === 401
        ? 'The cluster did not accept the credentials (401). Has the token in the kubeconfig expired?'
        : (status.message ?? `The cluster answered ${code}.`),
    );
    this.code = code;
    this.status = status;
    this.retryAfter = retryAfter;
  }
}

/** No answer came, so a write may or may not have happened. */
export class UnreachableError extends SlipwayError {
  override name = 'UnreachableError';
}

export function hasCode(error: unknown, ...codes: number[]): error is KubeError {
  return error instanceof KubeError && codes.includes(error.code);
}

/** For `.catch`: these answers mean "nothing", and any other failure stands. */
export function ignoring(...codes: number[]): (error: unknown) => undefined {
  return (error) => {
    if (hasCode(error, ...codes)) return undefined;
    throw error;
  };
}

/** Whether the same request may well succeed in a moment. */
export function isTransient(error: unknown): boolean {
  if (error instanceof UnreachableError) return !/CERT|SSL|TLS|SELF_SIGNED|ENOTFOUND/.test(codeOf(error.cause));
  // Server-side apply reports a misspelt or mistyped field as a 500.
  if (hasCode(error, 500)) return !error.message.startsWith('failed to create typed');
  // Admission can't charge a quota that is brand new, or that many creations are charging at once.
  if (hasCode(error, 403, 409)) return /status unknown for quota|fulfilled on resourcequotas/.test(error.message);
  return hasCode(error, 408, 429, 502, 503, 504);
}

function codeOf(cause: unknown): string {
  return String((cause as { code?: string } | undefined)?.code);
}

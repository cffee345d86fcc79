import type { ResponseError } from '@backstage/errors';

const NO_REPLY = "The portal's backend did not answer. Check your connection, and try again.";

export interface Problem {
  /** The reply's HTTP status, if there was a reply. */
  status?: number;
  message: string;
}

export function problemOf(error: unknown): Problem {
  if (!(error instanceof Error)) return { message: String(error) };
  // This is how `fetch` fails without a reply, in words that differ by browser.
  if (error.name === 'TypeError' && /fetch|network|load failed/i.test(error.message)) return { message: NO_REPLY };
  // Not `instanceof`: an app can hold several copies of the package.
  if (error.name !== 'ResponseError') return { message: error.message };
  const { statusCode, cause } = error as ResponseError;
  return { status: statusCode, message: cause.message };
}

/** Whether asking again would get the same answer, so that what was shown before no longer holds. */
export function isRefusal(error: unknown): boolean {
  return [400, 401, 403, 404].includes(problemOf(error).status ?? 0);
}

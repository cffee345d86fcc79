import type { ResponseError } from '@backstage/errors';
import type { ErrorReply } from '@slipway/core/browser';

const NO_REPLY = "The portal's backend did not answer. Check your connection, and try again.";
const NO_PLUGIN = "The portal's backend does not have the Slipway plugin. Tell the portal's administrator.";
const SIGNED_OUT = 'Your sign-in has expired. Sign in again to go on.';
const NOT_ALLOWED = "Ask the portal's administrator for access.";
const BROKEN = "If this goes on, tell the portal's administrator.";

/** A failed request, in words for the portal's user. */
export interface Problem extends Pick<ErrorReply['error'], 'message' | 'field' | 'environments'> {
  /** The HTTP status with which the backend refused. */
  status?: number;
}

export function problemOf(error: unknown): Problem {
  if (!(error instanceof Error)) return { message: String(error) };
  // This is how `fetch` fails without a reply, in words that differ by browser.
  if (error.name === 'TypeError' && /fetch|network|load failed/i.test(error.message)) return { message: NO_REPLY };
  // Not `instanceof`: an app can hold several copies of the package.
  if (error.name !== 'ResponseError') return { message: error.message };
  const { statusCode: status, body } = error as ResponseError;
  if (status === 401) return { status, message: SIGNED_OUT };
  // Backstage's own errors name the request. Any other reply is a proxy's page of HTML, or an unknown path's.
  if (!body.request) return { message: status === 404 ? NO_PLUGIN : NO_REPLY };
  const { message, field, environments } = body.error as ErrorReply['error'];
  return { status, message: withNextStep(message, status), field, environments };
}

/** The backend's other refusals say what to do themselves. */
function withNextStep(message: string, status: number): string {
  if (status !== 403 && status < 500) return message;
  return /administrator/.test(message)
    ? message
    : `${message.replace(/\.?$/, '.')} ${status === 403 ? NOT_ALLOWED : BROKEN}`;
}

/** Whether asking again would get the same answer, so that what was shown before no longer holds. */
export function isRefusal(error: unknown): boolean {
  return [400, 401, 403, 404].includes(problemOf(error).status ?? 0);
}

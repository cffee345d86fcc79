import parse from 'parse-duration';
import { InputError } from './errors.ts';

/** A number without a unit could mean seconds or days, and the parser would skip words that it doesn't know. */
export const DURATION = /^\s*(\d+(\.\d+)?\s*(ms|s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)\s*)+$/;
export const DURATION_HINT = 'must be a duration with a unit, such as 90s, 12h or 3d';
const TEN_YEARS = 3650 * 86_400_000;

/** Milliseconds in a text such as `90s` or `1d 12h`. `what` names the flag or key in the error. */
export function parseDuration(text: string, what: string): number {
  const milliseconds = DURATION.test(text) ? parse(text) : null;
  if (!milliseconds) throw new InputError(`${what} ${DURATION_HINT}, not ${JSON.stringify(text)}.`);
  if (milliseconds > TEN_YEARS) throw new InputError(`${what} must be at most ten years, not ${text}.`);
  return milliseconds;
}

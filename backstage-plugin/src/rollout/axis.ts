import prettyMilliseconds from 'pretty-ms';

const MAX_STEPS = 4;
const STEP_SECONDS = [0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800];
const HOUR = 3_600_000;

/** A few round times in milliseconds, from 0 to the first that is not before `duration`. */
export function ticksOf(duration: number): number[] {
  const step =
    STEP_SECONDS.map((seconds) => seconds * 1000).find((one) => one * MAX_STEPS >= duration) ??
    Math.ceil(duration / MAX_STEPS / HOUR) * HOUR;
  return Array.from({ length: Math.max(1, Math.ceil(duration / step)) + 1 }, (_, index) => index * step);
}

export function elapsedOf(milliseconds: number): string {
  if (milliseconds < 60_000) return `${(Math.max(0, milliseconds) / 1000).toFixed(1)}s`;
  return prettyMilliseconds(milliseconds, { secondsDecimalDigits: 0 });
}

export function tickLabelOf(milliseconds: number): string {
  return milliseconds < 60_000 ? `${milliseconds / 1000}s` : prettyMilliseconds(milliseconds);
}

import type { Diagnosis, EngineStatus } from '@slipway/core/browser';

/** A job that is over prints no more, so there is nothing to follow. */
export function hasEnded({ kind, state }: EngineStatus): boolean {
  return kind === 'job' && (state === 'completed' || state === 'failed');
}

/** Whether no line is to be expected for now. One may still come, as when a missing image is pushed. */
export function isStopped({ state }: EngineStatus): boolean {
  return state === 'failed' || state === 'completed' || state === 'waiting';
}

/** What to say where the engines on show have no line at all. A container that can't start will never print one. */
export function whyNoLines(engines: EngineStatus[], diagnosis: Diagnosis | undefined, isLive: boolean): string {
  // After a rollback the diagnosis is about a revision that no longer runs, and the engine is ready.
  const isToBlame = engines.some(({ name, state }) => name === diagnosis?.engine && state !== 'ready');
  if (diagnosis && isToBlame) return `No lines. ${diagnosis.summary}`;
  const reasons = engines.filter(isStopped).map(describe);
  if (reasons.length && reasons.length === engines.length) return ['No lines.', ...reasons].join(' ');
  return isLive ? 'Waiting for the first line…' : 'No lines.';
}

function describe({ name, state, detail }: EngineStatus): string {
  if (state === 'completed') return `${name} has completed. It printed nothing, or its pod has since been removed.`;
  return `${name} ${state === 'failed' ? 'has failed' : 'has not started'}${detail ? ` (${detail})` : ''}.`;
}

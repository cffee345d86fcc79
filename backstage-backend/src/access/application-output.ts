// What an application printed is for those who may read its logs, wherever it is quoted.
import type { Diagnosis } from '@slipway/core/browser';

/** The kubelet ends the event about a failed probe with what the probe's command printed, or the page's body. */
export function withoutProbeOutput(event: string): string {
  return event.replace(/(probe (?:failed|warning|errored)[^:]*):.*/s, '$1');
}

export function withoutApplicationOutput(diagnosis: Diagnosis): Diagnosis {
  return { ...diagnosis, logs: [], events: diagnosis.events.map(withoutProbeOutput) };
}

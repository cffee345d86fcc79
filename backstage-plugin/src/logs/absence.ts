import type { Diagnosis } from '@slipway/core/browser';

interface View {
  isLive: boolean;
  engine?: string;
  diagnosis?: Diagnosis;
}

/** What to say where there is no line at all. A container that can't start will never print one. */
export function whyNoLines({ isLive, engine, diagnosis }: View): string {
  if (diagnosis?.engine && (!engine || engine === diagnosis.engine)) return `No lines. ${diagnosis.summary}`;
  return isLive ? 'Waiting for the first line…' : 'No lines.';
}

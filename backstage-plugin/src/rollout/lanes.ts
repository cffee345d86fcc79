import type { Span } from '@slipway/core/browser';
import type { Tone } from '../display/status.tsx';

/** The name that the core gives the workload in which a chain runs. */
const WAYPOINT = /^slipway-waypoint-(.+)-[\da-f]{6}$/;

/** One line of the chart. A rollback gives an engine a second span on the same line. */
export interface Lane {
  id: string;
  label: string;
  note?: 'image' | 'chain';
  spans: Span[];
}

/** Builds first, then engines in the order in which they got to start, so that the bars read as a waterfall. */
export function lanesOf(spans: Span[]): Lane[] {
  const lanes = new Map<string, Lane>();
  for (const span of spans) {
    const id = `${span.kind}/${span.name}`;
    const chain = WAYPOINT.exec(span.name)?.[1];
    const note = span.kind === 'build' ? 'image' : chain ? 'chain' : undefined;
    lanes.set(id, { id, label: chain ?? span.name, note, spans: [...(lanes.get(id)?.spans ?? []), span] });
  }
  return [...lanes.values()].sort((a, b) => rankOf(a.spans[0]!) - rankOf(b.spans[0]!));
}

function rankOf({ kind, startedAt, waitedUntil }: Span): number {
  return kind === 'build' ? 0 : Date.parse(waitedUntil ?? startedAt);
}

/** A span that a finished rollout left open was given up, as when another engine failed. */
export function lookOf({ state, endedAt }: Span, isRunning: boolean): { word: string; tone: Tone } {
  if (state === 'failed') return { word: state, tone: 'bad' };
  if (endedAt) return { word: state, tone: 'good' };
  return isRunning ? { word: state, tone: 'busy' } : { word: 'unfinished', tone: 'idle' };
}

import type { BuildState, EngineState, TimelineEntry } from './environment.ts';

/** The time that one build or one engine took in a rollout. */
export interface Span {
  name: string;
  kind: 'build' | 'engine';
  startedAt: string;
  /** Until then the engine waited for those that it needs. */
  waitedUntil?: string;
  /** Absent while it goes on, or if the rollout ended first. */
  endedAt?: string;
  state: EngineState | BuildState;
  detail?: string;
}

const ENDS: Span['state'][] = ['ready', 'completed', 'failed', 'reused', 'patched', 'built'];

/** In the order in which they began. An engine that starts again, as in a rollback, gets another span. */
export function spansOf(timeline: TimelineEntry[]): Span[] {
  const spans: Span[] = [];
  const latest = new Map<string, Span>();
  let phaseAt = timeline[0]?.at ?? '';
  for (const { at, engine, build, message, state = stateIn(message) } of timeline) {
    const name = build ?? engine;
    if (!name) {
      phaseAt = at;
      continue;
    }
    const kind = build ? 'build' : 'engine';
    const isEnd = ENDS.includes(state);
    let span = latest.get(`${kind} ${name}`);
    if (!span || (span.endedAt && state !== span.state && state !== 'failed')) {
      // A build that is reused or patched reports only its end. Like an engine, it began with its phase.
      const hasWaited = kind === 'engine' && !isEnd && at > phaseAt;
      span = { name, kind, startedAt: phaseAt, ...(hasWaited && { waitedUntil: at }), state };
      latest.set(`${kind} ${name}`, span);
      spans.push(span);
    }
    if (isEnd && state !== span.state) span.endedAt = at;
    Object.assign(
      span,
      { state, detail: message === state ? undefined : message },
      isEnd && { endedAt: span.endedAt ?? at },
    );
  }
  return spans;
}

/** An entry of format 1 has no state, but its message is the state's name where there is nothing more to say. */
function stateIn(message: string): Span['state'] {
  return ENDS.find((state) => state === message) ?? 'starting';
}

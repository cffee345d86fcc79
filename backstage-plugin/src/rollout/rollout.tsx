import { VisuallyHidden } from '@backstage/ui';
import { type Span, spansOf, type TimelineEntry } from '@slipway/core/browser';
import { type CSSProperties, type ReactElement, useEffect, useState } from 'react';
import '../../styles/rollout.css';
import { elapsedOf, tickLabelOf, ticksOf } from './axis.ts';
import { type Lane, lanesOf, lookOf } from './lanes.ts';

/** Milliseconds since the rollout began. A span that has not ended reaches to the present, or to the last entry. */
type Clock = (at?: string) => number;

/** One bar for each build and each engine on a time axis, and below them the rollout's other steps. */
export function Rollout({
  entries,
  isRunning = false,
}: {
  entries: TimelineEntry[];
  isRunning?: boolean;
}): ReactElement {
  const times = entries.map(({ at }) => Date.parse(at));
  const [start, latest] = [Math.min(...times), Math.max(...times)];
  const end = latest + useTimeSince(latest, isRunning);
  const clock: Clock = (at) => (at ? Date.parse(at) : end) - start;
  const ticks = ticksOf(clock());
  const length = ticks.at(-1)!;
  const lanes = lanesOf(spansOf(entries));
  const steps = entries.filter(({ engine, build }) => !engine && !build);
  return (
    <div className="slipway-rollout" style={{ '--steps': ticks.length - 1 } as CSSProperties}>
      {lanes.length > 0 && (
        <ul aria-label="Builds and engines">
          <li className="slipway-axis slipway-quiet" aria-hidden>
            <div>
              {ticks.map((tick) => (
                <span key={tick} style={{ left: `${(100 * tick) / length}%` }}>
                  {tickLabelOf(tick)}
                </span>
              ))}
            </div>
          </li>
          {lanes.map((lane) => (
            <Bars key={lane.id} lane={lane} clock={clock} length={length} isRunning={isRunning} />
          ))}
        </ul>
      )}
      <ol className="slipway-steps slipway-quiet" aria-label="Steps">
        {steps.map(({ at, message }, index) => (
          <li key={index}>
            <time dateTime={at}>{elapsedOf(clock(at))}</time> <span>{message}</span>
          </li>
        ))}
      </ol>
    </div>
  );
}

/** How long this page has known `latest`, while it runs. The browser's clock may differ from the backend's. */
function useTimeSince(latest: number, isRunning: boolean): number {
  const [passed, setPassed] = useState({ latest, time: 0 });
  useEffect(() => {
    if (!isRunning) return undefined;
    const knownAt = performance.now();
    const timer = setInterval(() => setPassed({ latest, time: performance.now() - knownAt }), 500);
    return () => clearInterval(timer);
  }, [latest, isRunning]);
  return isRunning && passed.latest === latest ? passed.time : 0;
}

interface BarsProps {
  lane: Lane;
  clock: Clock;
  /** Of the axis, in milliseconds. */
  length: number;
  isRunning: boolean;
}

function Bars({ lane: { label, note, spans }, clock, length, isRunning }: BarsProps): ReactElement {
  const place = (from: string, to?: string): CSSProperties => ({
    left: `${(100 * clock(from)) / length}%`,
    width: `${(100 * (clock(to) - clock(from))) / length}%`,
  });
  const resultOf = (span: Span): string => {
    const { word } = lookOf(span, isRunning);
    return span.endedAt
      ? `${word} ${elapsedOf(clock(span.endedAt) - clock(span.waitedUntil ?? span.startedAt))}`
      : word;
  };
  const last = spans.at(-1)!;
  return (
    <li>
      <span className="slipway-lane" title={label}>
        <strong>{label}</strong> {note && <span className="slipway-quiet">{note}</span>}
      </span>
      <div className="slipway-track">
        {spans.map((span, index) => (
          <span key={index} data-tone={lookOf(span, isRunning).tone} title={span.detail ?? resultOf(span)}>
            {span.waitedUntil && <span className="slipway-wait" style={place(span.startedAt, span.waitedUntil)} />}
            <span className="slipway-bar" style={place(span.waitedUntil ?? span.startedAt, span.endedAt)} />
            {span !== last && <VisuallyHidden>{resultOf(span)}, then</VisuallyHidden>}
          </span>
        ))}
      </div>
      <span className="slipway-result" data-tone={lookOf(last, isRunning).tone} title={last.detail}>
        {resultOf(last)}
      </span>
    </li>
  );
}

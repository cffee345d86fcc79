import { RiPushpin2Fill } from '@remixicon/react';
import type { Environment } from '@slipway/core/browser';
import { type ReactElement, useEffect, useReducer } from 'react';
import { spanOf } from './wording.ts';

const SOON = 3_600_000;

function useNow(): number {
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    const timer = setInterval(tick, 20_000);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}

export function Age({ since, suffix = '' }: { since: string; suffix?: string }): ReactElement {
  return (
    <time dateTime={since} title={new Date(since).toString()}>
      {spanOf(useNow() - Date.parse(since))}
      {suffix}
    </time>
  );
}

export function TimeLeft({
  environment: { expiresAt },
  suffix = '',
}: {
  environment: Environment;
  suffix?: string;
}): ReactElement {
  const now = useNow();
  if (!expiresAt) {
    return (
      <span className="slipway-inline">
        <RiPushpin2Fill size={14} aria-hidden /> Pinned
      </span>
    );
  }
  const left = Date.parse(expiresAt) - now;
  return (
    <time dateTime={expiresAt} title={new Date(expiresAt).toString()} className={left < SOON ? 'slipway-warning' : ''}>
      {left > 0 ? spanOf(left) + suffix : 'Expired'}
    </time>
  );
}

/** A date and time, in the reader's zone. */
export function Moment({ at }: { at: string }): ReactElement {
  return (
    <time dateTime={at}>{new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })}</time>
  );
}

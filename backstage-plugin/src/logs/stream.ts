import { useApi } from '@backstage/core-plugin-api';
import type { LogEvent, LogsQuery } from '@slipway/core/browser';
import { useEffect, useState } from 'react';
import { type Address, slipwayApiRef } from '../api/client.ts';
import { pause } from '../api/pause.ts';
import { isRefusal, type Problem, problemOf } from '../api/problem.ts';
import { useIsVisible } from '../api/visibility.ts';
import { hasText, merged, type ShownLine, shownLine } from './buffer.ts';

const PAINT_INTERVAL = 120;

/** The most that the backend sends of one container. */
export const SEARCHED_LINES = 10_000;

interface Wanted extends Pick<LogsQuery, 'engine' | 'previous' | 'follow'> {
  /** Reads far back instead of following, and keeps only the lines that have this text. */
  searchBack?: string;
}

export interface LogState {
  phase: 'live' | 'reconnecting' | 'ended' | 'failed';
  lines: ShownLine[];
  failure?: Problem;
}

/** Follows logs, and opens the stream anew when it is cut or when `attempt` changes. */
export function useLogs(environment: Address, wanted: Wanted, attempt: number): LogState {
  const { engine, previous, follow, searchBack } = wanted;
  const client = useApi(slipwayApiRef);
  const isVisible = useIsVisible();
  const [state, setState] = useState<LogState>({ phase: 'live', lines: [] });
  const { cluster, name } = environment;

  useEffect(() => {
    if (!isVisible) return undefined;
    const controller = new AbortController();
    const { signal } = controller;
    const extent = searchBack ? { tail: SEARCHED_LINES } : { follow };
    const call = { params: { cluster, name }, query: { engine, previous, ...extent }, signal };
    void read(() => client.stream('GET /environments/:cluster/:name/logs', call), setState, signal, searchBack);
    return () => controller.abort();
  }, [client, cluster, name, engine, previous, follow, searchBack, attempt, isVisible]);

  return state;
}

async function read(
  open: () => AsyncIterable<LogEvent>,
  show: (state: LogState) => void,
  signal: AbortSignal,
  search = '',
): Promise<void> {
  let state: LogState = { phase: 'live', lines: [] };
  let fresh: ShownLine[] = [];
  let count = 0;

  function paint(change?: Partial<LogState>): void {
    state = { ...state, lines: merged(state.lines, fresh), ...change };
    fresh = [];
    if (!signal.aborted) show(state);
  }

  paint();
  const timer = setInterval(() => fresh.length && paint(), PAINT_INTERVAL);
  try {
    while (!signal.aborted) {
      try {
        for await (const event of open()) {
          // A new stream begins with the backlog again.
          if (state.phase === 'reconnecting') paint({ phase: 'live', lines: [] });
          if (event.type === 'end') return paint({ phase: 'ended' });
          if (event.type === 'error') return paint({ phase: 'failed', failure: { message: event.message } });
          const line = shownLine(event.line, count++);
          if (hasText(line, search)) fresh.push(line);
        }
      } catch (error) {
        if (isRefusal(error)) return paint({ phase: 'failed', failure: problemOf(error) });
      }
      paint({ phase: 'reconnecting' });
      await pause(2000);
    }
  } finally {
    clearInterval(timer);
  }
}

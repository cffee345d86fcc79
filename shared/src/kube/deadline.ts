import { parseDuration } from '../model/duration.ts';
import { SlipwayError } from '../model/errors.ts';
import { type Cluster, under } from './cluster.ts';

const DEFAULT_TIMEOUT = '5m';
/** A timer set for longer fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** The reason with which an operation's signal aborts when its time is up. */
class TimeoutError extends SlipwayError {
  override name = 'TimeoutError';
}

export function isTimeout(signal: AbortSignal | undefined): boolean {
  return signal?.reason instanceof TimeoutError;
}

export interface Deadline {
  /** Runs `work` with the clock stopped. */
  paused<T>(work: () => Promise<T>): Promise<T>;
}

/** Runs `work` on the cluster under the operation's signal and timeout. Requests that it leaves behind are ended. */
export async function withDeadline<T>(
  cluster: Cluster,
  { signal, timeout = DEFAULT_TIMEOUT }: { signal?: AbortSignal; timeout?: string },
  work: (cluster: Cluster, deadline: Deadline) => Promise<T>,
): Promise<T> {
  const ended = new AbortController();
  let remaining = Math.min(parseDuration(timeout, 'The timeout'), LONGEST_TIMER);
  const expire = (): void => ended.abort(new TimeoutError(`The time ran out after ${timeout}.`));
  let [timer, startedAt] = [setTimeout(expire, remaining), performance.now()];
  const paused: Deadline['paused'] = (pausedWork) => {
    clearTimeout(timer);
    remaining -= performance.now() - startedAt;
    return pausedWork().finally(() => {
      [timer, startedAt] = [setTimeout(expire, Math.max(remaining, 0)), performance.now()];
    });
  };
  try {
    return await work(under(under(cluster, signal), ended.signal), { paused });
  } finally {
    clearTimeout(timer);
    ended.abort();
  }
}

/** For cleaning up, which must go on when the run was cancelled or its time ran out. */
export function withCleanupDeadline<T>(
  cluster: Cluster,
  timeout: string,
  work: (cluster: Cluster) => Promise<T>,
): Promise<T> {
  return withDeadline({ ...cluster, client: cluster.client.with(undefined) }, { timeout }, work);
}

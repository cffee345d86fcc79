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

/** Runs `work` on the cluster under the operation's signal and timeout. Requests that it leaves behind are ended. */
export async function withDeadline<T>(
  cluster: Cluster,
  { signal, timeout = DEFAULT_TIMEOUT }: { signal?: AbortSignal; timeout?: string },
  work: (cluster: Cluster) => Promise<T>,
): Promise<T> {
  const ended = new AbortController();
  const milliseconds = Math.min(parseDuration(timeout, 'The timeout'), LONGEST_TIMER);
  const timer = setTimeout(() => ended.abort(new TimeoutError(`The time ran out after ${timeout}.`)), milliseconds);
  try {
    return await work(under(under(cluster, signal), ended.signal));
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

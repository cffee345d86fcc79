import { setTimeout } from 'node:timers/promises';
import type { KubeClient } from '../../kube/client.ts';

/** Sleeps until a time. If the run ends first, it rejects with the reason for that. */
export async function sleepUntil({ signal }: KubeClient, time: number): Promise<void> {
  if (time > Date.now())
    await setTimeout(time - Date.now(), undefined, { signal }).catch(() => signal?.throwIfAborted());
}

/**
 * Looks for evidence until a time. It gives nothing if that time comes first or the look fails, and the caller then
 * waits in its place. It rejects only when the run itself has ended.
 */
export async function lookUntil<T>(
  client: KubeClient,
  time: number,
  look: (client: KubeClient) => Promise<T>,
): Promise<T | undefined> {
  const over = new AbortController();
  const bounded = client.under(over.signal);
  try {
    return await Promise.race([look(bounded), sleepUntil(bounded, time).then(() => undefined)]);
  } catch {
    client.signal?.throwIfAborted();
    return undefined;
  } finally {
    over.abort();
  }
}

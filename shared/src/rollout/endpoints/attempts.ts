import { setTimeout as sleep } from 'node:timers/promises';

/** Paces a wait that nothing can be watched for: it pauses for a small share of the time waited so far, which it yields. */
export async function* attempts(signal: AbortSignal | undefined): AsyncGenerator<number> {
  const started = Date.now();
  for (;;) {
    yield Date.now() - started;
    const pause = Math.min(Math.max((Date.now() - started) / 25, 20), 1_000);
    await sleep(pause, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}

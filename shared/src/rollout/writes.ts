import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeClient } from '../kube/client.ts';

/** How long a rollout that has ended waits for its writes in flight. */
export const LAST_WRITES = 3_000;

/** Runs a write, unless the rollout has ended. */
export type Write = <T>(start: (client: KubeClient) => Promise<T>) => Promise<T>;

/** A rollout's writes. None is cut short by a failure elsewhere, since it could then land after the rollback. */
export class Writes {
  readonly #client: KubeClient;
  readonly #ended: AbortSignal;
  readonly #all: Promise<unknown>[] = [];

  constructor(client: KubeClient, ended: AbortSignal) {
    this.#client = client;
    this.#ended = ended;
  }

  readonly write: Write = (start) => {
    this.#ended.throwIfAborted();
    const writing = start(this.#client);
    this.#all.push(writing);
    return writing;
  };

  async whenSettled(): Promise<void> {
    await Promise.race([Promise.allSettled(this.#all), sleep(LAST_WRITES, undefined, { ref: false })]);
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { V1EndpointSlice } from '@kubernetes/client-node';
import type { KubeClient } from '../kube/client.ts';
import type { Raw } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { until } from '../kube/watch.ts';
import { type Pod, readySince } from '../kube/pods.ts';

type Slice = Raw<V1EndpointSlice>;

const PATIENCE = 5_000;

/** Follows old pods out of their Services: until traffic has left them, an answer may be the old version's. */
export class Traffic {
  readonly #client: KubeClient;
  readonly #namespace: string;
  readonly #leaving = new Set<string | undefined>();
  #lag: number;
  #slices?: Slice[];
  #onChange = (): void => {};
  #watching?: Promise<unknown>;

  /** `lag` is the least time that traffic gets to follow, in milliseconds. */
  constructor(client: KubeClient, namespace: string, lag: number) {
    this.#client = client;
    this.#namespace = namespace;
    this.#lag = lag;
  }

  expect(leaving: Pod[], lag: number): void {
    if (!leaving.some(readySince)) return;
    for (const { metadata } of leaving) this.#leaving.add(metadata.uid);
    this.#lag = Math.max(this.#lag, lag);
    this.#watching ??= until<Slice, never>(
      this.#client,
      { ...TYPES.endpointSlice, namespace: this.#namespace },
      (slices) => void ((this.#slices = slices), this.#onChange()),
    ).catch(() => {});
  }

  /** To be called when the new pods are ready. */
  async whenDone(): Promise<void> {
    if (this.#watching) {
      const drained = new Promise<void>((resolve) => {
        this.#onChange = (): void => void (this.#isDrained() && resolve());
        this.#onChange();
      });
      // A Service that publishes pods whatever their state keeps them until they are gone.
      await Promise.race([drained, this.#watching, sleep(PATIENCE, undefined, { ref: false })]);
    }
    const { signal } = this.#client;
    if (this.#lag) await sleep(this.#lag, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }

  #isDrained(): boolean {
    const isServing = ({ endpoints }: Slice): boolean =>
      Boolean(endpoints?.some(({ conditions, targetRef }) => conditions?.ready && this.#leaving.has(targetRef?.uid)));
    return this.#slices !== undefined && !this.#slices.some(isServing);
  }
}

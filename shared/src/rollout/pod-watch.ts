import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeClient } from '../kube/client.ts';
import type { Pod } from '../kube/pods.ts';
import { TYPES } from '../kube/resources.ts';
import { watch } from '../kube/watch.ts';
import { hasJustRestarted, type PodSummary, STAYS_UP_FOR, summarisePod } from './health.ts';

const RETRY_AFTER = { first: 1_000, longest: 30_000 };
/** Each request lasts between this and twice as long, so that a thousand watches are renewed rarely and not at once. */
const WATCH_SECONDS = 60;

/**
 * Follows the pods of one environment. The confined credential may read pods only inside previews, so there is one such
 * watch for each environment and none across the cluster.
 */
export class PodWatch {
  /** Undefined until they have been read. After an error they stay as they were last seen. */
  pods?: PodSummary[];
  /** Whether the first attempt to read them has ended, in success or not. */
  hasLoaded = false;
  readonly #byName = new Map<string, PodSummary>();
  readonly #stop = new AbortController();
  readonly #client: KubeClient & { signal: AbortSignal };
  readonly #namespace: string;
  readonly #onChange: () => void;
  readonly #loaded: Promise<void>;
  #markLoaded = (): void => {};
  #isStarted = false;
  #timer?: NodeJS.Timeout;

  constructor(client: KubeClient, namespace: string, onChange: () => void) {
    this.#client = client.under(this.#stop.signal);
    this.#namespace = namespace;
    this.#onChange = onChange;
    this.#loaded = new Promise((resolve) => (this.#markLoaded = resolve));
  }

  /** Resolves when `hasLoaded` is true, or the watch was stopped. */
  start(): Promise<void> {
    if (!this.#isStarted) void this.#follow().finally(this.#markLoaded);
    this.#isStarted = true;
    return this.#loaded;
  }

  stop(): void {
    this.#stop.abort();
    clearTimeout(this.#timer);
  }

  async #follow(): Promise<void> {
    const { signal } = this.#client;
    const seconds = Math.round(WATCH_SECONDS * (1 + Math.random()));
    let delay = RETRY_AFTER.first;
    const onList = (pods: Pod[]): void => {
      delay = RETRY_AFTER.first;
      this.#byName.clear();
      for (const pod of pods) this.#byName.set(pod.metadata.name, summarisePod(pod));
      this.#update();
    };
    const onChange = (pod: Pod, deleted: boolean): void => {
      if (deleted) this.#byName.delete(pod.metadata.name);
      else this.#byName.set(pod.metadata.name, summarisePod(pod));
      this.#update();
    };
    while (!signal.aborted) {
      // A cluster that is out of reach is reported by the watch of Namespaces. Rights can be missing for a moment.
      await watch<Pod>(this.#client, { ...TYPES.pod, namespace: this.#namespace }, { onList, onChange }, seconds).catch(
        () => this.#announce(),
      );
      await sleep(delay, undefined, { signal }).catch(() => {});
      delay = Math.min(2 * delay, RETRY_AFTER.longest);
    }
  }

  #update(): void {
    this.pods = [...this.#byName.values()];
    // No event marks the moment at which a restarted container has stayed up long enough.
    clearTimeout(this.#timer);
    if (this.pods.some((pod) => hasJustRestarted(pod)))
      this.#timer = setTimeout(() => this.#update(), STAYS_UP_FOR / 4).unref();
    this.#announce();
  }

  #announce(): void {
    this.hasLoaded = true;
    this.#markLoaded();
    if (!this.#client.signal.aborted) this.#onChange();
  }
}

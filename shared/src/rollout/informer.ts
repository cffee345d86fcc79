import { EventEmitter, once } from 'node:events';
import { typesOf } from './prune.ts';
import type { ClusterEvent } from '../model/environment.ts';
import type { KubeClient, Selection } from '../kube/client.ts';
import { ignoring } from '../kube/errors.ts';
import { type KubeObject, keyOf, refOf } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { watch } from '../kube/watch.ts';
import { LABEL } from '../kube/labels.ts';
import type { Revision } from '../plan/draft.ts';
import { isWorkload } from '../kube/workloads.ts';
import { describeEvent, type KubeEvent } from '../kube/events.ts';
import type { Pod } from '../kube/pods.ts';

/** A namespace's workloads, pods and fresh warnings, kept current by one watch per kind. */
export class Informer extends EventEmitter<{ change: [] }> {
  readonly #client: KubeClient;
  readonly #objects = new Map<string, KubeObject>();
  readonly #podsByEngine = new Map<string | undefined, Map<string, Pod>>();
  readonly #warnings = new Map<string, ClusterEvent>();
  readonly #forgotten = new Set<string | undefined>();
  /** Resolves once what was there at the start is known. */
  readonly loaded: Promise<unknown>;

  #fail: (error: unknown) => void = () => {};
  /** Resolves with the error that ended a watch. */
  readonly failure = new Promise<unknown>((resolve) => (this.#fail = resolve));

  constructor(client: KubeClient, namespace: string, { objects }: Revision, isEmpty = false) {
    super();
    this.setMaxListeners(0);
    this.#client = client;
    const workloads = objects.map(({ object }) => object).filter(isWorkload);
    const lists = typesOf([TYPES.pod, ...workloads]).map((type) => this.#mirror({ ...type, namespace }));
    this.loaded = isEmpty ? Promise.resolve() : Promise.all(lists);
    // Warnings from before this rollout explain nothing about it.
    this.#follow<KubeEvent>(
      { ...TYPES.event, namespace, fieldSelector: 'type=Warning' },
      (events) => isEmpty && events.forEach((event) => this.#warn(event)),
      (event, deleted) => deleted || this.#warn(event),
    );
  }

  workload(key: string): KubeObject | undefined {
    return this.#objects.get(key);
  }

  pods(): Pod[] {
    return [...this.#podsByEngine.values()].flatMap((pods) => [...pods.values()]);
  }

  podsOf({ metadata }: KubeObject): Pod[] {
    return [...(this.#podsByEngine.get(metadata.name)?.values() ?? [])].filter(
      (pod) => !this.#forgotten.has(pod.metadata.uid),
    );
  }

  warnings(): ClusterEvent[] {
    return [...this.#warnings.values()];
  }

  /** Leaves out pods that are on their way out, ahead of the watch's word of it. */
  forget(pods: Pod[]): void {
    for (const { metadata } of pods) this.#forgotten.add(metadata.uid);
  }

  /** Deletes pods so that their controller makes new ones. */
  async evict(pods: Pod[]): Promise<void> {
    this.forget(pods);
    await Promise.all(
      pods.map((pod) =>
        this.#client.delete(refOf(pod), { preconditions: { uid: pod.metadata.uid } }).catch(ignoring(409)),
      ),
    );
  }

  async whenGone(pods: Pod[]): Promise<void> {
    const isThere = (pod: Pod): boolean => this.#objects.get(keyOf(pod))?.metadata.uid === pod.metadata.uid;
    await this.when(() => !pods.some(isThere));
  }

  async when(condition: () => boolean, signal = this.#client.signal): Promise<void> {
    while (!condition()) await once(this, 'change', { signal });
  }

  #warn(event: KubeEvent): void {
    this.#warnings.set(event.metadata.name, describeEvent(event));
  }

  #mirror(selection: Selection): Promise<void> {
    const set = (object: KubeObject, deleted: boolean): void => {
      const key = keyOf(object);
      if (deleted) this.#objects.delete(key);
      else this.#objects.set(key, object);
      if (object.kind !== 'Pod') return;
      const engine = object.metadata.labels?.[LABEL.engine];
      const pods = this.#podsByEngine.get(engine) ?? new Map<string, Pod>();
      this.#podsByEngine.set(engine, pods);
      if (deleted) pods.delete(key);
      else pods.set(key, object);
    };
    return new Promise((resolve) => {
      const reset = (items: KubeObject[]): void => {
        for (const old of this.#objects.values()) if (old.kind === selection.kind) set(old, true);
        for (const item of items) set(item, false);
        resolve();
      };
      this.#follow(selection, reset, set);
    });
  }

  #follow<T extends KubeObject>(
    selection: Selection,
    onList: (items: T[]) => unknown,
    onChange: (item: T, deleted: boolean) => unknown,
  ): void {
    watch<T>(this.#client, selection, {
      onList: (items) => (onList(items), this.emit('change')),
      onChange: (item, deleted) => (onChange(item, deleted), this.emit('change')),
    }).catch(this.#fail);
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import pMap from 'p-map';
import type { Settings } from '../config/settings.ts';
import { type Cluster, under } from '../kube/cluster.ts';
import { watch } from '../kube/watch.ts';
import type { Environment } from '../model/environment.ts';
import { healthOf } from '../rollout/health.ts';
import { PodWatch } from '../rollout/pod-watch.ts';
import { describeStored, isEnvironment, type Namespace, recordOf, type StoredEnvironment } from '../state/record.ts';
import { findSettings } from '../state/settings.ts';
import { namespacesOf, needsHealth, READS_AT_ONCE } from './list.ts';

export interface EnvironmentHandlers {
  /** The whole set: at the start, and again whenever the cluster has forgotten our place. */
  onList(environments: Environment[]): void;
  onChange(environment: Environment, deleted: boolean): void;
}

interface Followed extends StoredEnvironment {
  podWatch?: PodWatch;
  /** What the handlers last heard of it. */
  announced?: Environment;
}

/** How long the whole set waits for its pods. Those that are read later are announced as changes. */
const LIST_WITHIN = 10_000;

/**
 * Follows all environments and their health until the signal aborts. It rejects when the cluster refuses, or stays out
 * of reach.
 */
export async function watchEnvironments(
  outer: Cluster,
  handlers: EnvironmentHandlers,
  signal: AbortSignal,
): Promise<void> {
  const ended = new AbortController();
  const cluster = under(under(outer, signal), ended.signal);
  try {
    const follower = new EnvironmentFollower(cluster, await findSettings(cluster), handlers);
    await watch<Namespace>(cluster.client, namespacesOf(cluster), {
      onList: (namespaces) => void follower.replaceAll(namespaces),
      onChange: (namespace, deleted) => follower.change(namespace, deleted),
    });
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    ended.abort();
  }
}

/** Joins each Namespace's record with a watch of its pods, and announces whatever changes the result. */
class EnvironmentFollower {
  readonly #cluster: Cluster;
  readonly #handlers: EnvironmentHandlers;
  readonly #followed = new Map<string, Followed>();
  #settings?: Settings;
  /** While a whole set is waiting to be announced, it will include every change. */
  #pendingLists = 0;

  constructor(cluster: Cluster, settings: Settings | undefined, handlers: EnvironmentHandlers) {
    this.#cluster = cluster;
    this.#settings = settings;
    this.#handlers = handlers;
  }

  async replaceAll(all: Namespace[]): Promise<void> {
    const { client, systemNamespace } = this.#cluster;
    const namespaces = all.filter((namespace) => isEnvironment(namespace, systemNamespace));
    const names = new Set(namespaces.map(({ metadata }) => metadata.name));
    for (const name of this.#followed.keys()) if (!names.has(name)) this.#forget(name);
    const podWatches = namespaces.flatMap((namespace) => this.#follow(namespace).podWatch ?? []);

    this.#pendingLists++;
    const loading = pMap(podWatches, (podWatch) => podWatch.start(), { concurrency: READS_AT_ONCE });
    await Promise.race([loading, sleep(LIST_WITHIN, undefined, { ref: false })]);
    this.#pendingLists--;
    if (client.signal?.aborted) return;
    for (const followed of this.#followed.values()) followed.announced = describe(followed);
    this.#handlers.onList([...this.#followed.values()].map(({ announced }) => announced!));
    if ([...this.#followed.values()].some(({ record }) => record.isUnreadable)) await this.#reloadSettings();
  }

  change(namespace: Namespace, deleted: boolean): void {
    if (!isEnvironment(namespace, this.#cluster.systemNamespace)) return;
    if (deleted) {
      this.#forget(namespace.metadata.name);
      const record = recordOf(namespace, this.#settings);
      return this.#handlers.onChange(describeStored({ namespace, record }), true);
    }
    const followed = this.#follow(namespace);
    void followed.podWatch?.start();
    if (followed.record.isUnreadable) void this.#reloadSettings().then(() => this.#announce(namespace.metadata.name));
    else this.#announce(namespace.metadata.name);
  }

  #follow(namespace: Namespace): Followed {
    const { name } = namespace.metadata;
    const followed = { ...this.#followed.get(name), namespace, record: recordOf(namespace, this.#settings) };
    if (needsHealth(followed)) {
      followed.podWatch ??= new PodWatch(this.#cluster.client, name, () => this.#announce(name));
    } else {
      followed.podWatch?.stop();
      followed.podWatch = undefined;
    }
    this.#followed.set(name, followed);
    return followed;
  }

  #forget(name: string): void {
    this.#followed.get(name)?.podWatch?.stop();
    this.#followed.delete(name);
  }

  #announce(name: string): void {
    const followed = this.#followed.get(name);
    // Until its pods have been read, a broken environment would be announced as ready.
    if (!followed || this.#pendingLists || followed.podWatch?.hasLoaded === false) return;
    const environment = describe(followed);
    if (isDeepStrictEqual(environment, followed.announced)) return;
    followed.announced = environment;
    this.#handlers.onChange(environment, false);
  }

  /** Slipway may have been installed, or installed afresh with another salt, since the watch began. */
  async #reloadSettings(): Promise<void> {
    const settings = await findSettings(this.#cluster).catch(() => undefined);
    if (!settings || settings.salt === this.#settings?.salt) return;
    this.#settings = settings;
    await this.replaceAll([...this.#followed.values()].map(({ namespace }) => namespace));
  }
}

function describe(followed: Followed): Environment {
  const pods = followed.podWatch?.pods;
  return describeStored(followed, pods && healthOf(followed.record.workloads, pods));
}

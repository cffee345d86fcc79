import type { V1Service } from '@kubernetes/client-node';
import type { PlannedObject } from '../../config/context.ts';
import { LABEL } from '../../kube/labels.ts';
import { type KubeObject, keyOf, type Raw } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import { containersOf, podSpecOf, replicasOf, templateOf } from '../../kube/workloads.ts';
import { configKeys } from '../stamp.ts';
import { databaseOf, savesNothing } from './databases.ts';
import { claimBehind, claimMountsOf, mountHolding, runningContainersOf } from './mounts.ts';

/** A workload that holds data: a database, or anything that writes to a claim. */
export interface Store {
  workload: KubeObject;
  /** Such as `postgres`, if it is a well-known database. */
  database?: string;
  /** The claims that hold its data. With none, the data ends with its pod. */
  claims: string[];
}

/** These often sit beside a main database, and a seed that needs both seldom fills them. */
const CACHES = ['redis', 'rabbitmq'];

export function storesOf(objects: KubeObject[]): Store[] {
  return objects.flatMap((workload): Store[] => {
    const containers = replicasOf(workload) ? runningContainersOf(workload) : [];
    if (!containers.length) return [];
    const written = claimMountsOf([workload]).flatMap(({ claim, isWriter }) => (isWriter ? [claim] : []));
    const container = containers.find((each) => databaseOf(each));
    if (!container) return written.length ? [{ workload, claims: written }] : [];

    const { name: database, folder } = databaseOf(container)!;
    if (savesNothing(container)) return [{ workload, database, claims: [] }];
    const mount = mountHolding(container, folder);
    // With no mount at the usual folder, it was probably told of another.
    if (!mount) return [{ workload, database, claims: written }];
    const claim = claimBehind(workload, mount.name)?.claim;
    return [{ workload, database, claims: claim ? [claim] : [] }];
  });
}

/** Which stores a workload talks to, as far as its `needs` and the host names in its settings show. */
export class StoreUsers {
  readonly stores: Store[];
  readonly #steps: Map<string, PlannedObject>;
  readonly #services: Raw<V1Service>[];

  constructor(steps: PlannedObject[]) {
    const objects = steps.map(({ object }) => object);
    this.stores = storesOf(objects);
    this.#steps = new Map(steps.map((step) => [keyOf(step.object), step]));
    this.#services = objects.filter((object) => isType(object, TYPES.service));
  }

  /** Every store that the workload names or needs, also by way of other engines. */
  usedBy(workload: KubeObject): Store[] {
    const named = this.#namedBy(workload);
    const needed = this.#needsOf(workload);
    return this.#reachableBy(workload).filter((store) => named.includes(store) || needed.has(keyOf(store.workload)));
  }

  /**
   * The stores that a job most likely fills. To run a seed again because a cache started empty would double the rows
   * of the database beside it, so a main database outranks a cache, and one that the job names outranks one that it
   * merely waits for.
   */
  filledBy(job: KubeObject): Store[] {
    const named = this.#namedBy(job);
    const direct = this.#steps.get(keyOf(job))?.after ?? [];
    const used = this.usedBy(job);
    const near = used.filter((store) => named.includes(store) || direct.includes(keyOf(store.workload)));
    const likeliest = foremost(near.some(({ database }) => database) ? near : used);
    return likeliest.some((store) => named.includes(store))
      ? likeliest.filter((store) => named.includes(store))
      : likeliest;
  }

  /** For a job that shows no sign of what it fills. */
  mainStoresFor(job: KubeObject): Store[] {
    return foremost(this.#reachableBy(job));
  }

  /** A store that waits for the workload is not there for it to use. */
  #reachableBy(workload: KubeObject): Store[] {
    const key = keyOf(workload);
    return this.stores.filter((store) => keyOf(store.workload) !== key && !this.#needsOf(store.workload).has(key));
  }

  #needsOf(workload: KubeObject): Set<string> {
    const needs = new Set(this.#steps.get(keyOf(workload))?.after);
    for (const key of needs) for (const next of this.#steps.get(key)?.after ?? []) needs.add(next);
    return needs;
  }

  #namedBy(workload: KubeObject): Store[] {
    const words = new Set(
      settingsOf(workload, this.#steps)
        .toLowerCase()
        .split(/[^-\w]+/),
    );
    return this.stores.filter((store) => {
      const labels = templateOf(store.workload)?.metadata?.labels ?? {};
      return this.#services.some(({ metadata, spec }) => {
        const selector = Object.entries(spec?.selector ?? {});
        return words.has(metadata.name) && selector.length && selector.every(([key, value]) => labels[key] === value);
      });
    });
  }
}

/** A workload's commands and variables, and the config that it reads, as one text. `steps` are its revision's, by key. */
export function settingsOf(workload: KubeObject, steps: Map<string, PlannedObject>): string {
  const pod = podSpecOf(workload)!;
  const own = containersOf(pod).flatMap(({ command = [], args = [], env = [] }) => [
    ...command,
    ...args,
    ...env.map(({ value }) => value),
  ]);
  const referenced = configKeys(pod).flatMap((key) => {
    const config = steps.get(key)?.object;
    // A stored revision lacks the content of mounted files, and must give the same answer as a fresh one.
    if (!config || config.metadata.labels?.[LABEL.files]) return [];
    const values = Object.values((config.data ?? {}) as Record<string, string>);
    return isType(config, TYPES.secret) ? values.map((value) => Buffer.from(value, 'base64').toString()) : values;
  });
  return [...own, ...referenced].join('\n');
}

function foremost(stores: Store[]): Store[] {
  const rankOf = ({ database }: Store): number => (!database ? 0 : CACHES.includes(database) ? 1 : 2);
  const highest = Math.max(...stores.map(rankOf));
  return stores.filter((store) => rankOf(store) === highest);
}

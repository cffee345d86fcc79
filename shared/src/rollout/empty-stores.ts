import type { V1JobStatus } from '@kubernetes/client-node';
import type { KubeClient } from '../kube/client.ts';
import { type KubeObject, keyOf } from '../kube/object.ts';
import { isLeaving, type Pod, statusesOf, timeOf } from '../kube/pods.ts';
import { TYPES } from '../kube/resources.ts';
import { type Store, storesOf, StoreUsers } from '../plan/data/stores.ts';
import type { Revision } from '../plan/draft.ts';
import type { Informer } from './informer.ts';

interface Sources {
  client: KubeClient;
  informer: Informer;
  /** Resolves with the object of this key once the rollout has applied it, if the revision has one. */
  whenApplied(key: string): Promise<KubeObject | undefined> | undefined;
  whenReady(key: string): Promise<unknown>;
  note(message: string): void;
}

/**
 * Finds the databases that start empty in a rollout, and the jobs that must fill them again. It goes by what is in the
 * cluster: data that is younger than a job's last run has not had that job. So the answer is also right after a run
 * that was killed, or a claim that somebody deleted.
 */
export class EmptyStores {
  readonly #users: StoreUsers;
  readonly #previous: Store[];
  readonly #sources: Sources;
  /** The uids of each store's pods before the rollout touched them. */
  readonly #podsAtStart: Promise<Set<string | undefined>>;
  readonly #claims = new Map<string, Promise<KubeObject | undefined>>();
  readonly #announced = new Set<Store>();

  constructor(revision: Revision, previous: Revision | undefined, sources: Sources) {
    this.#users = new StoreUsers(revision.objects);
    this.#previous = storesOf(previous?.objects.map(({ object }) => object) ?? []);
    this.#sources = sources;
    this.#podsAtStart = sources.informer.loaded.then(
      () => new Set(this.#users.stores.flatMap((store) => this.#podsOf(store)).map(({ metadata }) => metadata.uid)),
    );
  }

  /** Whether a job must run again for data that it has not filled. `live` is its last run, if that is still there. */
  async needRefill(job: KubeObject, live: KubeObject | undefined): Promise<boolean> {
    const filled = this.#users.filledBy(job);
    const stores = filled.length ? filled : this.#users.mainStoresFor(job);
    const ranAt = live && timeOf((live.status as V1JobStatus)?.completionTime ?? lastConditionOf(live));
    const verdicts = await Promise.all(stores.map((store) => this.#isYoungerThan(store, ranAt || Infinity)));
    const empty = stores.filter((_, index) => verdicts[index]);
    // With no sign of what the job fills, it runs again only if nothing that it could have filled is left.
    if (!empty.length || (!filled.length && empty.length < stores.length)) return false;

    for (const store of empty) this.#announce(store);
    const names = empty.map(({ workload }) => workload.metadata.name).join(' and ');
    this.#sources.note(`${job.metadata.name} runs again, as ${names} started empty.`);
    await Promise.all(empty.flatMap((store) => (store.database ? [this.#whenReady(store)] : [])));
    return true;
  }

  /** A job that starts before its database has been replaced would fill the one that is about to go. */
  async whenReplaced(job: KubeObject): Promise<void> {
    const fleeting = this.#users.usedBy(job).filter((store) => this.#wasWithoutVolume(store));
    await Promise.all(fleeting.map((store) => this.#whenReady(store)));
  }

  /** Tells the user of each database that had no volume and has a new pod, whether or not a job fills it. */
  async announce(): Promise<void> {
    const fleeting = this.#users.stores.filter((store) => this.#wasWithoutVolume(store));
    await Promise.all(
      fleeting.map(async (store) => {
        if (store.claims.length || (await this.#isYoungerThan(store, Infinity))) this.#announce(store);
      }),
    );
  }

  #wasWithoutVolume({ workload }: Store): boolean {
    return this.#previous.some((last) => last.workload.metadata.name === workload.metadata.name && !last.claims.length);
  }

  async #isYoungerThan(store: Store, time: number): Promise<boolean> {
    if (store.claims.length) {
      const claims = await Promise.all(store.claims.map((name) => this.#claim(name, store)));
      return claims.every((claim) => !claim || timeOf(claim.metadata.creationTimestamp) > time);
    }
    const atStart = await this.#podsAtStart;
    await this.#whenReady(store);
    return this.#podsOf(store).every((pod) => !atStart.has(pod.metadata.uid) || emptiedAt(pod) > time);
  }

  /** A claim that only a StatefulSet's template makes is not among the revision's objects. */
  #claim(name: string, { workload }: Store): Promise<KubeObject | undefined> {
    const ref = { ...TYPES.volumeClaim, name, namespace: workload.metadata.namespace };
    if (!this.#claims.has(name))
      this.#claims.set(name, this.#sources.whenApplied(keyOf(ref)) ?? this.#sources.client.get(ref));
    return this.#claims.get(name)!;
  }

  async #whenReady({ workload }: Store): Promise<void> {
    await this.#sources.whenApplied(keyOf(workload));
    await this.#sources.whenReady(keyOf(workload));
  }

  #podsOf({ workload }: Store): Pod[] {
    return this.#sources.informer.podsOf(workload).filter((pod) => !isLeaving(pod));
  }

  #announce(store: Store): void {
    if (this.#announced.has(store)) return;
    this.#announced.add(store);
    const { name } = store.workload.metadata;
    this.#sources.note(
      store.claims.length
        ? `${name} starts empty, on a new volume.`
        : `${name} starts empty: it has no persistent volume, so its data ended with its last pod.`,
    );
  }
}

/** A job's pods are seen to finish a moment before its controller writes the time. */
function lastConditionOf(job: KubeObject): Date | undefined {
  return (job.status as V1JobStatus | undefined)?.conditions?.at(-1)?.lastTransitionTime;
}

/** A temporary volume lasts as long as its pod, and a container's own files only until it restarts. */
function emptiedAt(pod: Pod): number {
  const hasTemporaryVolume = pod.spec?.volumes?.some(({ emptyDir }) => emptyDir);
  const restarts = hasTemporaryVolume ? [] : statusesOf(pod).filter(({ restartCount }) => restartCount > 0);
  return Math.max(
    timeOf(pod.metadata.creationTimestamp),
    ...restarts.map(({ state }) => timeOf(state?.running?.startedAt)),
  );
}

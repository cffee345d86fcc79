import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { grantObject } from './grant.ts';
import type { Environment } from '../model/environment.ts';
import { type LifecycleEvent, transition } from '../model/status.ts';
import { ANNOTATION } from '../kube/labels.ts';
import type { Target } from '../kube/names.ts';
import type { KubeClient } from '../kube/client.ts';
import { type Cluster, under } from '../kube/cluster.ts';
import { refOf } from '../kube/object.ts';
import type { Settings } from '../config/settings.ts';
import { acquireLease, type Lease, type Lock, LockLostError, type LockOptions } from './lease.ts';
import { locate, type Located } from './open.ts';
import { describeRecord, type EnvironmentRecord, type Namespace, namespaceObject, recordOf } from './record.ts';
import { decodeState, fetchState, stateObject, type StateSecret, type StoredState } from './stored.ts';
import { inBackground } from '../model/promises.ts';

export interface LockEnvironmentOptions extends Pick<LockOptions<unknown>, 'onBusy'> {
  settings: Settings;
  /** The Lease as it was just read. */
  lease: Lease | undefined;
  runId?: string;
  /** Whether this run has just created the Namespace. */
  isCreated?: boolean;
}

interface Contents {
  namespace: Namespace;
  secret?: StateSecret;
  isEmpty?: boolean;
}

/** An environment while this run holds its lock: the only way to write its record and its state. */
export class LockedEnvironment {
  /** Its signal also aborts when the lock is lost. */
  readonly cluster: Cluster;
  readonly target: Target;
  readonly settings: Settings;
  readonly lock: Lock;
  readonly runId: string;
  /** As they were when the lock was won. */
  readonly namespace: Namespace;
  readonly secret?: StateSecret;
  /** Whether nobody has written in the namespace yet. */
  readonly isEmpty: boolean;
  record: EnvironmentRecord;
  #state?: StoredState;
  /** Its writes go on when the run is cancelled, since one that was cut short could take effect after the next. */
  readonly #writer: KubeClient;
  readonly #writes = { record: new WriteQueue(), state: new WriteQueue() };

  private constructor(
    cluster: Cluster,
    target: Target,
    options: LockEnvironmentOptions & { runId: string },
    lock: Lock,
    contents: Contents,
  ) {
    this.cluster = under(cluster, lock.lost);
    this.#writer = cluster.client.with(lock.lost);
    this.target = target;
    this.settings = options.settings;
    this.runId = options.runId;
    this.lock = lock;
    this.namespace = contents.namespace;
    this.secret = contents.secret;
    this.isEmpty = contents.isEmpty ?? false;
    this.record = recordOf(contents.namespace, options.settings);
  }

  /** Waits for the lock. Uncontended, that is one round trip. */
  static async acquire(
    cluster: Cluster,
    { target, namespace }: Located,
    options: LockEnvironmentOptions,
  ): Promise<LockedEnvironment> {
    const { client } = cluster;
    const { lease, isCreated, onBusy, runId = randomUUID() } = options;
    // A run that was killed early may have left the namespace without the credential's rights in it.
    const granting = inBackground(client.apply(grantObject(target, cluster.systemNamespace)));
    client.expectRights();
    let attempts = 0;
    const read = async (): Promise<Contents> => {
      if (isCreated && !attempts++) return granting.then(() => ({ namespace, isEmpty: true }));
      const [latest, secret] = await Promise.all([locate(cluster, target.name), fetchState(client, target), granting]);
      if (!isSameNamespace(namespace, latest?.namespace))
        throw new LockLostError(`${target.name} was taken down meanwhile.`);
      return { namespace: latest!.namespace, secret };
    };
    const [lock, contents] = await acquireLease(client, target, { holder: runId, seen: lease, read, onBusy });
    return new LockedEnvironment(cluster, target, { ...options, runId }, lock, contents);
  }

  /** Decoded on first use, so that an environment whose state is damaged can still be removed. */
  get state(): StoredState {
    return (this.#state ??= decodeState(this.cluster, this.secret, this.target, this.settings));
  }

  get environment(): Environment {
    return describeRecord(this.target.namespace, this.record);
  }

  saveRecord(changes: Partial<EnvironmentRecord>): Promise<void> {
    const before = this.record;
    // A change of lifecycle takes the workloads over from the gate. Any other change leaves it to finish its work.
    const gateNotes = (changes.gate ?? before.gate) && {
      ...before.gateNotes,
      ...(changes.lifecycle && { state: undefined }),
      usualSleepAfter: this.settings.gate?.sleepAfter,
    };
    this.record = asStored({ ...before, ...changes, gateNotes });
    const object = namespaceObject(this.cluster, this.target, this.record, this.settings);
    const annotations = { [ANNOTATION.gate]: null, [ANNOTATION.state]: null, ...object.metadata.annotations };
    const metadata = { labels: object.metadata.labels, annotations, uid: this.namespace.metadata.uid };
    return this.#writes.record.add(!isDeepStrictEqual(before, this.record), () =>
      this.#writer.patch(refOf(object), { metadata }),
    );
  }

  /** Puts on record what the event makes of the environment's lifecycle, with any other changes. */
  saveEvent(event: LifecycleEvent, changes: Partial<EnvironmentRecord> = {}): Promise<void> {
    return this.saveRecord({ ...changes, lifecycle: transition(this.record.lifecycle, event) });
  }

  saveState(changes: Partial<StoredState>): Promise<void> {
    const before = this.state;
    const state = asStored({ ...before, ...changes });
    const isChanged = !isDeepStrictEqual(before, state);
    this.#state = state;
    return this.#writes.state.add(isChanged, () => this.#writer.apply(stateObject(state, this.target, this.settings)));
  }

  async release(): Promise<void> {
    await Promise.all([this.#writes.record.idle, this.#writes.state.idle]);
    await this.lock.release();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.release();
  }
}

/** Sends the writes of one object in order. Each holds the whole object, so the next makes up for one that failed. */
class WriteQueue {
  idle: Promise<unknown> = Promise.resolve();
  #isBehind = false;

  add(isChanged: boolean, write: () => Promise<unknown>): Promise<void> {
    const writing = this.idle.then(async () => {
      if (!(this.#isBehind ||= isChanged)) return;
      await write();
      this.#isBehind = false;
    });
    this.idle = writing.catch(() => {});
    return writing;
  }
}

/** Whether `latest` is that very Namespace, not another of its name, and is not being deleted. */
export function isSameNamespace(namespace: Namespace, latest: Namespace | undefined): boolean {
  return latest !== undefined && latest.metadata.uid === namespace.metadata.uid && !latest.metadata.deletionTimestamp;
}

function asStored<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

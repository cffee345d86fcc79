import { setTimeout as sleep } from 'node:timers/promises';
import { ConflictError } from '../model/errors.ts';
import { ownerLabels, RESERVED, type Target } from '../kube/names.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasCode, ignoring } from '../kube/errors.ts';
import type { KubeObject, ObjectRef } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { inBackground } from '../model/promises.ts';

const DURATION = 12_000;
const RENEWAL = 2_000;
const RECHECK = 300;
const RELEASE_TIMEOUT = 5_000;
/** A Lease this old is dead whatever the difference between its holder's clock and ours. */
const SURELY_DEAD = 120_000;

type LockTarget = Pick<Target, 'id' | 'name' | 'namespace'>;

export interface Lease extends KubeObject {
  spec?: { holderIdentity?: string; leaseDurationSeconds?: number; renewTime?: string };
}

/** The environment went away, or another run took it over. */
export class LockLostError extends ConflictError {}

export interface Lock {
  /** Aborts when the lock is lost. */
  lost: AbortSignal;
  release(): Promise<void>;
  /** Stops renewing, for a Lease that goes with its namespace. */
  drop(): void;
}

export interface LockOptions<T> {
  holder: string;
  /** The Lease as it was just read, `undefined` for none. */
  seen: Lease | undefined;
  /** Runs beside the claim. A claim succeeds only if nobody held the lock since `seen`, so what it reads is current. */
  read(): Promise<T>;
  /** Called each time another run holds the lock; `isAlive` once it has been seen to renew it. It may throw to give up. */
  onBusy?: (isAlive: boolean) => void;
}

export function leaseRef({ namespace }: Pick<Target, 'namespace'>): ObjectRef {
  return { ...RESERVED.lock, namespace };
}

/** Whether a run has held the Lease within its duration, if that run's clock agrees with ours. */
export function isRenewed(lease: Lease | undefined): boolean {
  return Boolean(lease?.spec?.holderIdentity) && Date.now() - Date.parse(lease?.spec?.renewTime ?? '') < DURATION;
}

/** Waits for the environment's lock. It lives in the namespace, so nothing is left of it afterwards. */
export async function acquireLease<T>(
  client: KubeClient,
  target: LockTarget,
  { holder, seen, read, onBusy }: LockOptions<T>,
): Promise<[Lock, T]> {
  let lease = seen;
  let unchangedSince = Date.now();
  for (;;) {
    const { holderIdentity, renewTime = '' } = lease?.spec ?? {};
    const isDead = Date.now() - unchangedSince > DURATION || Date.now() - Date.parse(renewTime) > SURELY_DEAD;
    if (!holderIdentity || holderIdentity === holder || isDead) {
      const reading = inBackground(read());
      const claimed = await write(client, target, lease, holder).catch(ignoring(409));
      if (claimed) {
        const lock = keepRenewing(client.with(undefined), target, claimed, holder);
        return [lock, await reading.catch((error: unknown) => lock.release().then(() => Promise.reject(error)))];
      }
    } else {
      onBusy?.(lease !== undefined && lease.metadata.resourceVersion !== seen?.metadata.resourceVersion);
      await sleep(RECHECK, undefined, { signal: client.signal });
    }
    const latest = await client.get<Lease>(leaseRef(target));
    if (latest?.metadata.resourceVersion !== lease?.metadata.resourceVersion) unchangedSince = Date.now();
    lease = latest;
  }
}

function write(
  client: KubeClient,
  target: LockTarget,
  previous: Lease | undefined,
  holderIdentity?: string,
): Promise<Lease> {
  const { name, namespace } = leaseRef(target);
  const { resourceVersion, uid } = previous?.metadata ?? {};
  const renewTime = new Date().toISOString().replace('Z', '000Z');
  const lease = {
    ...TYPES.lease,
    metadata: { name, namespace, labels: ownerLabels(target), resourceVersion, uid },
    spec: { holderIdentity, leaseDurationSeconds: DURATION / 1000, renewTime },
  };
  return previous ? client.update(lease) : client.create(lease);
}

function keepRenewing(client: KubeClient, target: LockTarget, claimed: Lease, holder: string): Lock {
  const lost = new AbortController();
  const done = new AbortController();
  const dropped = new AbortController();
  let lease = claimed;

  const rewrite = async (through: KubeClient, as?: string): Promise<void> => {
    try {
      lease = await write(through, target, lease, as);
    } catch (error) {
      if (!hasCode(error, 403, 404, 409)) throw error;
      // A conflict can be with our own write, whose reply was lost.
      const latest = await through.get<Lease>(leaseRef(target)).catch(ignoring(403));
      if (latest?.spec?.holderIdentity !== holder)
        return lost.abort(new LockLostError(`${target.name} was removed, or another run took it over.`));
      lease = await write(through, target, latest, as);
    }
  };
  const renewing = (async (): Promise<void> => {
    while (!lost.signal.aborted && !done.signal.aborted) {
      // While the cluster is away nobody else can claim the lock either; the next renewal finds out.
      await sleep(RENEWAL, undefined, { signal: done.signal, ref: false })
        .then(() => rewrite(client.with(dropped.signal), holder))
        .catch(() => {});
    }
  })();

  return {
    lost: lost.signal,
    drop: () => [done, dropped].forEach((each) => each.abort()),
    async release() {
      if (done.signal.aborted) return;
      done.abort();
      // A Lease that can't be released runs out.
      const timer = setTimeout(() => dropped.abort(), RELEASE_TIMEOUT);
      await renewing;
      if (!lost.signal.aborted) await rewrite(client.with(dropped.signal)).catch(() => {});
      clearTimeout(timer);
    },
  };
}

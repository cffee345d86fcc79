import type { EnvironmentRef } from '../model/environment.ts';
import { ConflictError } from '../model/errors.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import { readSettings } from '../state/settings.ts';
import { type Lease, leaseRef } from '../state/lease.ts';
import { locateExisting, namespaceOf } from '../state/open.ts';
import { LockedEnvironment, type LockEnvironmentOptions } from '../state/locked-environment.ts';
import { isTimeout, withDeadline } from '../kube/deadline.ts';
import type { Operation } from './requests.ts';

type LockRequest = Operation & Pick<LockEnvironmentOptions, 'runId' | 'onBusy'>;

/** Runs `work` under the lock of an environment that exists. */
export function withLock<T>(
  outer: Cluster,
  ref: EnvironmentRef,
  request: LockRequest,
  work: (locked: LockedEnvironment) => Promise<T>,
): Promise<T> {
  return withDeadline(outer, request, async (cluster) => {
    const [located, settings, lease] = await Promise.all([
      locateExisting(cluster, ref),
      readSettings(cluster),
      cluster.client.get<Lease>(leaseRef({ namespace: namespaceOf(cluster, ref) })).catch(ignoring(403)),
    ]);
    if (located.namespace.metadata.deletionTimestamp)
      throw new ConflictError(`${located.target.name} is being removed.`);
    await using locked = await waitForLock(cluster, located.target.name, request, (onBusy) =>
      LockedEnvironment.acquire(cluster, located, { settings, lease, runId: request.runId, onBusy }),
    );
    return await work(locked);
  });
}

/** Says once that another run has the lock, and blames that run if the time runs out. */
export async function waitForLock(
  cluster: Cluster,
  name: string,
  { onProgress, onBusy }: LockRequest,
  take: (onBusy: LockEnvironmentOptions['onBusy']) => Promise<LockedEnvironment>,
): Promise<LockedEnvironment> {
  let isBusy = false;
  try {
    return await take((isAlive) => {
      if (!isBusy) onProgress?.({ type: 'phase', message: `Waiting for another run to finish with ${name}` });
      isBusy = true;
      onBusy?.(isAlive);
    });
  } catch (error) {
    if (!isBusy || !isTimeout(cluster.client.signal)) throw error;
    throw new ConflictError(`Another run is still changing ${name}. Try again when it has finished.`);
  }
}

import type { Settings } from '../config/settings.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isTimeout } from '../kube/deadline.ts';
import { ignoring } from '../kube/errors.ts';
import { type Target, targetOf } from '../kube/names.ts';
import type { Identity } from '../model/environment.ts';
import { ConflictError } from '../model/errors.ts';
import { type Lease, leaseRef } from './lease.ts';
import { isSameNamespace, LockedEnvironment } from './locked-environment.ts';
import { locate } from './open.ts';

/** A base is always of the same repository, and of no pull request. */
export function baseTargetOf(cluster: Cluster, { repo }: Identity, name: string): Target {
  return targetOf(cluster, { repo, name });
}

/** Runs `work` under the lock of an environment's base. Returns nothing if there is none, or it is removed meanwhile. */
export async function withBase<T>(
  cluster: Cluster,
  { target: own, settings }: { target: Target; settings: Settings },
  name: string,
  onBusy: () => void,
  work: (base: LockedEnvironment) => Promise<T>,
): Promise<T | undefined> {
  const { client } = cluster;
  const target = baseTargetOf(cluster, own.identity, name);
  const [located, lease] = await Promise.all([
    locate(cluster, target.identity),
    client.get<Lease>(leaseRef(target)).catch(ignoring(403)),
  ]);
  if (!located || located.namespace.metadata.deletionTimestamp) return undefined;
  let isWaiting = false;
  const wait = (): void => {
    if (!isWaiting) onBusy();
    isWaiting = true;
  };
  try {
    await using base = await LockedEnvironment.acquire(cluster, located, { settings, lease, onBusy: wait });
    isWaiting = false;
    return await work(base);
  } catch (error) {
    if (isWaiting && isTimeout(client.signal))
      throw new ConflictError(`The time ran out while another run was changing ${name}.`);
    if (
      client.signal?.aborted ||
      isSameNamespace(located.namespace, (await locate(cluster, target.identity))?.namespace)
    )
      throw error;
    return undefined;
  }
}

import type { EnvironmentRef } from '../model/environment.ts';
import { ConflictError } from '../model/errors.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import { readSettings } from '../state/settings.ts';
import { type Lease, leaseRef } from '../state/lease.ts';
import { locateExisting, namespaceOf } from '../state/open.ts';
import { Tenure, type TenureOptions } from '../state/tenure.ts';
import { isTimeout, withDeadline } from './deadline.ts';
import type { Operation } from './requests.ts';

type Holding = Operation & Pick<TenureOptions, 'runId' | 'onBusy'>;

/** Runs `work` under the lock of an environment that exists. */
export function hold<T>(
  outer: Cluster,
  ref: EnvironmentRef,
  holding: Holding,
  work: (tenure: Tenure) => Promise<T>,
): Promise<T> {
  return withDeadline(outer, holding, async (cluster) => {
    const [located, settings, lease] = await Promise.all([
      locateExisting(cluster, ref),
      readSettings(cluster),
      cluster.client.get<Lease>(leaseRef({ namespace: namespaceOf(cluster, ref) })).catch(ignoring(403)),
    ]);
    if (located.namespace.metadata.deletionTimestamp)
      throw new ConflictError(`${located.target.name} is being removed.`);
    const tenure = await awaitTurn(cluster, located.target.name, holding, (onBusy) =>
      Tenure.take(cluster, located, { settings, lease, runId: holding.runId, onBusy }),
    );
    try {
      return await work(tenure);
    } finally {
      await tenure.release();
    }
  });
}

/** Says once that another run has the lock, and blames that run if the time runs out. */
export async function awaitTurn(
  cluster: Cluster,
  name: string,
  { onProgress, onBusy }: Holding,
  take: (onBusy: TenureOptions['onBusy']) => Promise<Tenure>,
): Promise<Tenure> {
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

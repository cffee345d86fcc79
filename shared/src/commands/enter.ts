import { ConflictError, SlipwayError } from '../model/errors.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import { locate } from '../state/open.ts';
import { type EnvironmentRecord, isExpired, type Namespace, namespaceObject, recordOf } from '../state/record.ts';
import { isSameLife, Tenure } from '../state/tenure.ts';
import { withOwnTime } from './deadline.ts';
import { checkRoom, countOthers } from './headcount.ts';
import { awaitTurn } from './hold.ts';
import type { Brief } from './prepare.ts';
import { awaitRemoval, removeQuietly } from './remove.ts';

/**
 * Wins the lock of the environment, first creating its Namespace with `record` if there is none.
 * Returns nothing if the environment was taken down while this run waited its turn.
 */
export async function enter(cluster: Cluster, brief: Brief, record: EnvironmentRecord): Promise<Tenure | undefined> {
  const { request, target, facts } = brief;
  const { settings } = facts;
  const { runId } = record;
  let namespace = facts.existing?.namespace ?? facts.leaving;
  let lease = facts.existing?.lease;
  for (;;) {
    if (namespace?.metadata.deletionTimestamp) {
      request.onProgress?.({ type: 'phase', message: `Waiting for the last ${target.name} to be removed` });
      await awaitRemoval(cluster, namespace);
      namespace = undefined;
    }
    const isCreating = !namespace;
    try {
      const home = (namespace ??= await create(cluster, brief, record));
      const isCreated = isCreating && recordOf(home).runId === runId;
      // Runs that create side by side each saw room before: only a count made after creating sees them all.
      const counting = isCreated ? countOthers(cluster, request, target.namespace) : undefined;
      counting?.catch(() => {});
      const tenure = await awaitTurn(cluster, target.name, request, (onBusy) =>
        Tenure.take(cluster, { target, namespace: home }, { settings, lease, runId, isCreated, onBusy }),
      );
      await counting
        ?.then((others) => checkRoom(others, request, settings))
        .catch((error: unknown) => tenure.release().then(() => Promise.reject(error)));
      return tenure;
    } catch (error) {
      const latest = await withOwnTime(cluster, '30s', (calm) =>
        undoCreation(calm, brief, isCreating ? runId : undefined, error),
      );
      if (cluster.client.signal?.aborted || !namespace || isSameLife(namespace, latest)) throw error;
      // A sweep loses to a fresh push. A `down` that came after this run began does not.
      if (!request.isWanted && !isExpired(recordOf(namespace))) return undefined;
      [namespace, lease] = [latest, undefined];
    }
  }
}

async function create(cluster: Cluster, { target }: Brief, record: EnvironmentRecord): Promise<Namespace> {
  // Never cut short: it could land after the look for it that an undo begins with.
  const created = await cluster.client
    .with(undefined)
    .create<Namespace>(namespaceObject(cluster, target, record))
    .catch(ignoring(409));
  const namespace = created ?? (await locate(cluster, target.identity))?.namespace;
  if (!namespace) throw new ConflictError(`${target.name} was created and removed by other runs just now. Try again.`);
  return namespace;
}

/** Removes the Namespace if this run made it and no other has begun in it. Returns the Namespace as it was found. */
async function undoCreation(
  cluster: Cluster,
  { target, facts }: Brief,
  runId: string | undefined,
  cause: unknown,
): Promise<Namespace | undefined> {
  const located = await locate(cluster, target.identity).catch(() => Promise.reject(cause));
  if (!located || !runId || recordOf(located.namespace).runId !== runId) return located?.namespace;
  const leftovers = await removeQuietly(cluster, located, facts.settings);
  if (leftovers.length) throw new SlipwayError([(cause as Error).message, ...leftovers].join('\n'), { cause });
  return located.namespace;
}

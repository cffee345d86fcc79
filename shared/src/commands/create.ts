import { randomUUID } from 'node:crypto';
import type { Cluster } from '../kube/cluster.ts';
import { withCleanupDeadline } from '../kube/deadline.ts';
import { ignoring } from '../kube/errors.ts';
import { ConflictError, messageOf, SlipwayError } from '../model/errors.ts';
import { inBackground } from '../model/promises.ts';
import type { Revision } from '../plan/draft.ts';
import { recordOfRevision } from '../rollout/decision.ts';
import { typesOf } from '../rollout/prune.ts';
import type { Lease } from '../state/lease.ts';
import { isSameNamespace, LockedEnvironment } from '../state/locked-environment.ts';
import { locate } from '../state/open.ts';
import {
  blankRecord,
  type EnvironmentRecord,
  isExpired,
  type Namespace,
  namespaceObject,
  plainRecordOf,
} from '../state/record.ts';
import { checkEnvironmentLimits, countOtherEnvironments } from './environment-limits.ts';
import { expiryOf } from './lifetime.ts';
import type { DeployInputs } from './load.ts';
import { waitForLock } from './lock.ts';
import { awaitRemoval, removeQuietly } from './remove.ts';

/**
 * Takes the environment's lock, first creating its Namespace if there is none. That is a deploy's first write, and it
 * already says who owns the environment and when it expires, so the sweep finds whatever is killed after it.
 * Returns nothing if the environment was taken down while this run waited for the lock.
 */
export async function createAndLock(
  cluster: Cluster,
  inputs: DeployInputs,
  revision: Revision,
): Promise<LockedEnvironment | undefined> {
  const { request, target, facts } = inputs;
  const { runId = randomUUID() } = request;
  const record = firstRecord(inputs, revision, runId);
  let namespace = facts.existing?.namespace ?? facts.terminating;
  let lease = facts.existing?.lease;

  for (;;) {
    if (namespace?.metadata.deletionTimestamp) {
      request.onProgress?.({ type: 'phase', message: `Waiting for the last ${target.name} to be removed` });
      await awaitRemoval(cluster, namespace);
      namespace = undefined;
    }
    const isCreating = !namespace;
    try {
      namespace ??= await createNamespace(cluster, inputs, record);
      const isCreated = isCreating && plainRecordOf(namespace).runId === runId;
      return await lock(cluster, inputs, namespace, { lease, runId, isCreated });
    } catch (error) {
      const latest = await undoCreation(cluster, inputs, isCreating ? runId : undefined, error);
      if (cluster.client.signal?.aborted || !namespace || isSameNamespace(namespace, latest)) throw error;
      // The Namespace was deleted meanwhile. If it had expired, the sweep did that, and this push makes it again.
      // Otherwise someone took it down, and it stays down unless the front end can say that it is still wanted.
      if (!request.isWanted && !isExpired(plainRecordOf(namespace))) return undefined;
      [namespace, lease] = [latest, undefined];
    }
  }
}

function firstRecord(
  { request, target, lifetime }: DeployInputs,
  revision: Revision,
  runId: string,
): EnvironmentRecord {
  const { owner, via, order } = request;
  return {
    ...blankRecord(target.identity, new Date().toISOString()),
    ...recordOfRevision(revision, target),
    expiresAt: expiryOf(lifetime),
    owner,
    via,
    order,
    runId,
    types: typesOf(revision.objects.map(({ object }) => object)),
  };
}

async function createNamespace(
  cluster: Cluster,
  { target, facts }: DeployInputs,
  record: EnvironmentRecord,
): Promise<Namespace> {
  const object = namespaceObject(cluster, target, record, facts.settings);
  // Only here: from then on `install` keeps the operator's labels and annotations up to date.
  for (const field of ['labels', 'annotations'] as const)
    object.metadata[field] = { ...facts.settings.namespaces[field], ...object.metadata[field] };
  // This request is never cancelled: it could then take effect after `undoCreation` has looked for the Namespace.
  const created = await cluster.client.with(undefined).create<Namespace>(object).catch(ignoring(409));
  const namespace = created ?? (await locate(cluster, target.identity))?.namespace;
  if (!namespace) throw new ConflictError(`${target.name} was created and removed by other runs just now. Try again.`);
  return namespace;
}

async function lock(
  cluster: Cluster,
  { request, target, facts: { settings } }: DeployInputs,
  namespace: Namespace,
  options: { lease: Lease | undefined; runId: string; isCreated: boolean },
): Promise<LockedEnvironment> {
  // Runs that create side by side each saw room before. Only a count made after creating sees them all.
  const others = options.isCreated ? inBackground(countOtherEnvironments(cluster, request)) : undefined;
  const locked = await waitForLock(cluster, target.name, request, (onBusy) =>
    LockedEnvironment.acquire(cluster, { target, namespace }, { ...options, settings, onBusy }),
  );
  try {
    if (others) checkEnvironmentLimits(await others, request, settings);
    return locked;
  } catch (error) {
    await locked.release();
    throw error;
  }
}

/** Removes the Namespace if the run `runId` made it and no other has begun in it. Returns it as it was found. */
function undoCreation(
  outer: Cluster,
  { target, facts }: DeployInputs,
  runId: string | undefined,
  cause: unknown,
): Promise<Namespace | undefined> {
  return withCleanupDeadline(outer, '30s', async (cluster) => {
    const located = await locate(cluster, target.identity).catch(() => Promise.reject(cause));
    if (!located || !runId || plainRecordOf(located.namespace).runId !== runId) return located?.namespace;
    const leftovers = await removeQuietly(cluster, located, facts.settings);
    if (leftovers.length) throw new SlipwayError([messageOf(cause), ...leftovers].join('\n'), { cause });
    return located.namespace;
  });
}

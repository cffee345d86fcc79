import { listOwned } from '../rollout/prune.ts';
import { ConflictError, messageOf } from '../model/errors.ts';
import { releaseEndedPorts } from '../routing/ports.ts';
import { withdrawRoutes } from '../routing/kinds.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import { refOf } from '../kube/object.ts';
import { builtInResource, TYPES } from '../kube/resources.ts';
import { until } from '../kube/watch.ts';
import type { Settings } from '../config/settings.ts';
import { leaseRef } from '../state/lease.ts';
import type { Located } from '../state/open.ts';
import { holdsOn, type Namespace, plainRecordOf } from '../state/record.ts';
import { isTimeout } from '../kube/deadline.ts';

/** The API server deletes a collection one by one. The pods that it hasn't reached by then go with the namespace. */
const PODS_PATIENCE = 400;

/**
 * Takes an environment down without waiting for it to be gone. The Namespace goes first: from then on nothing can be
 * created in it, and Kubernetes finishes the job even if this run is killed.
 */
export async function remove(
  cluster: Cluster,
  located: Located,
  settings: Settings | undefined,
  onDeleted?: () => void,
): Promise<void> {
  await deleteNamespace(cluster, located);
  onDeleted?.();
  await clearOut(cluster, located, settings);
}

/** As `remove`, but goes on past errors. Returns what is left, a sentence each. */
export async function removeQuietly(cluster: Cluster, located: Located, settings: Settings): Promise<string[]> {
  const { name, namespace } = located.target;
  const leftovers: string[] = [];
  await deleteNamespace(cluster, located).catch((error: unknown) => {
    leftovers.push(
      `The namespace ${namespace} could not be deleted: ${messageOf(error)} Remove it with \`slipway down ${name}\`.`,
    );
  });
  await clearOut(cluster, located, settings).catch((error: unknown) => {
    leftovers.push(
      `The routes and ports of ${name} could not be freed: ${messageOf(error)} \`slipway gc\` frees them.`,
    );
  });
  return leftovers;
}

async function deleteNamespace({ client }: Cluster, { namespace }: Located): Promise<void> {
  if (namespace.metadata.deletionTimestamp) return;
  // A conflict says that this Namespace is going or gone already.
  await client.delete(refOf(namespace), { preconditions: { uid: namespace.metadata.uid } }).catch(ignoring(409));
}

/** Kubernetes begins only after five seconds, and then waits for the pods. */
async function clearOut(
  cluster: Cluster,
  { target, namespace }: Located,
  settings: Settings | undefined,
): Promise<void> {
  const { client } = cluster;
  const clusterWide = plainRecordOf(namespace).types.filter((type) => builtInResource(type)?.namespaced === false);
  // One that was already terminating may go at any moment, and these names would then be its successor's.
  const isFresh = !namespace.metadata.deletionTimestamp;
  const hastening =
    isFresh &&
    Promise.allSettled([
      // This tells a run that is deploying to stop.
      client.delete(leaseRef(target)),
      client.under(AbortSignal.timeout(PODS_PATIENCE)).deleteAll({ ...TYPES.pod, namespace: target.namespace }),
      listOwned(client, target, clusterWide).then((owned) =>
        Promise.all(
          owned.map((object) => client.delete(refOf(object), { preconditions: { uid: object.metadata.uid } })),
        ),
      ),
    ]);
  try {
    if (!settings) return;
    // A confined credential's rights go with the namespace's contents, the routes among them.
    await withdrawRoutes(cluster, settings, target).catch(ignoring(403));
    await releaseEndedPorts(cluster, settings, target, namespace.metadata.uid);
  } finally {
    await hastening;
  }
}

/** Waits until a terminating Namespace is gone. If the time runs out, the error names what holds it. */
export async function awaitRemoval({ client }: Cluster, namespace: Namespace): Promise<void> {
  const { name, uid } = namespace.metadata;
  let latest: Namespace | undefined = namespace;
  try {
    await until<Namespace, boolean>(
      client,
      { ...TYPES.namespace, fieldSelector: `metadata.name=${name}` },
      (items) => !(latest = items.find(({ metadata }) => metadata.uid === uid)),
    );
  } catch (error) {
    if (!isTimeout(client.signal)) throw error;
    throw new ConflictError(
      [
        `The time ran out, and the namespace ${name} is still terminating.`,
        ...holdsOn(latest).map((hold) => `  ${hold}`),
      ].join('\n'),
    );
  }
}

import type { V1PersistentVolumeClaim } from '@kubernetes/client-node';
import type { KubeClient } from '../kube/client.ts';
import { hasCode, ignoring } from '../kube/errors.ts';
import { type KubeObject, type Raw, refOf } from '../kube/object.ts';
import { listPods, type Pod } from '../kube/pods.ts';
import { TYPES } from '../kube/resources.ts';
import { until } from '../kube/watch.ts';
import { deletesClaims, RETAIN_CLAIMS } from '../plan/data/stateful-sets.ts';
import type { Revision } from '../plan/draft.ts';

export type Claim = Raw<V1PersistentVolumeClaim>;

/** Applies a volume claim. One that holds data is never replaced: if it can't be changed, it stays as it is. */
export async function applyClaim(client: KubeClient, planned: Claim, note: (message: string) => void): Promise<Claim> {
  let live: Claim | undefined;
  try {
    live = await client.apply<Claim>(planned);
  } catch (error) {
    if (!hasCode(error, 403, 422) || !(live = await client.get<Claim>(refOf(planned)))) throw error;
    // A mistake in the claim is still the user's to hear of. Validation comes before the check for a name in use.
    await client.create(planned, { dryRun: true }).catch(ignoring(403, 409));
    if (live.spec?.volumeName && !live.metadata.deletionTimestamp) {
      note(
        `The volume ${live.metadata.name} stays as it is, ${describe(live)}, as the cluster can't make it ${describe(planned)} without losing its data. \`slipway reset\` makes it anew, empty.`,
      );
      return live;
    }
    // It never had a volume, as when a failed push misspelt its storage class.
    await client.delete(refOf(live), { preconditions: { uid: live.metadata.uid } });
    await awaitDeletion(client, [live]);
    return client.apply<Claim>(planned);
  }
  if (!live.metadata.deletionTimestamp) return live;
  await awaitDeletion(client, [live]);
  return client.apply<Claim>(planned);
}

function describe({ spec }: Claim): string {
  const storageClass = spec?.storageClassName ? ` of the class ${spec.storageClassName}` : '';
  return `${spec?.resources?.requests?.storage}${storageClass}`;
}

export function claimsOfPod({ spec }: Pod): string[] {
  return (spec?.volumes ?? []).flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []);
}

/** Waits until claims that were deleted are gone. Kubernetes holds on to them while any pod, even a finished one, has them. */
export async function awaitDeletion(client: KubeClient, claims: Claim[]): Promise<void> {
  const namespace = claims[0]?.metadata.namespace;
  if (!namespace) return;
  const names = new Set(claims.map(({ metadata }) => metadata.name));
  const uids = new Set(claims.map(({ metadata }) => metadata.uid));
  const holders = (await listPods(client, namespace)).filter((pod) => claimsOfPod(pod).some((name) => names.has(name)));
  await Promise.all(
    holders.map((pod) =>
      client
        .delete(refOf(pod), { preconditions: { uid: pod.metadata.uid }, gracePeriodSeconds: 1 })
        .catch(ignoring(409)),
    ),
  );
  await until(
    client,
    { ...TYPES.volumeClaim, namespace },
    (items) => !items.some(({ metadata }) => uids.has(metadata.uid)),
  );
}

/**
 * A revision that an earlier release stored may hold a StatefulSet that takes its claims with it. This frees them,
 * and must come before anything that deletes or scales a workload.
 */
export async function retainClaims(client: KubeClient, revisions: (Revision | undefined)[]): Promise<void> {
  const sets = revisions
    .flatMap((revision) => revision?.objects.map(({ object }) => object) ?? [])
    .filter(deletesClaims);
  if (!sets.length) return;
  await Promise.all(sets.map((set) => client.patch(refOf(set), { spec: RETAIN_CLAIMS }).catch(ignoring(404))));
  const { items } = await client.list({ ...TYPES.volumeClaim, namespace: sets[0]!.metadata.namespace });
  const isOfSet = ({ metadata }: KubeObject): boolean =>
    sets.some((set) => new RegExp(`-${set.metadata.name}-\\d+$`).test(metadata.name));
  const owned = items.filter((claim) => claim.metadata.ownerReferences?.length && isOfSet(claim));
  await Promise.all(owned.map((claim) => client.patch(refOf(claim), { metadata: { ownerReferences: null } })));
}

import { routingKinds } from '../routing/kinds.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import { type KubeObject, keyOf, type ObjectType, refOf } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { LABEL, MANAGER } from '../kube/labels.ts';
import type { Settings } from '../config/settings.ts';
import { PART_OF } from '../kube/installation.ts';
import { POLICY, POLICY_BINDING } from './policy.ts';

export function isPartOf({ metadata: { labels = {} } }: KubeObject, systemNamespace: string): boolean {
  return labels[LABEL.managedBy] === MANAGER && labels[PART_OF] === systemNamespace;
}

export function placeOf(object: KubeObject): string {
  const { namespace } = object.metadata;
  return keyOf(object) + (namespace ? ` in ${namespace}` : '');
}

/** All that `install` made, under whatever settings, but for the system namespace itself. */
export async function listInstalled({ client, systemNamespace }: Cluster, settings?: Settings): Promise<KubeObject[]> {
  const routing = routingKinds(settings?.exposure ?? { served: {} });
  const types: ObjectType[] = [
    ...[TYPES.clusterRoleBinding, TYPES.roleBinding, TYPES.clusterRole, TYPES.role, POLICY_BINDING, POLICY],
    ...[TYPES.deployment, TYPES.service, TYPES.configMap, TYPES.networkPolicy],
    ...[TYPES.serviceAccount, TYPES.secret, ...routing.map(({ apiVersion, kind }) => ({ apiVersion, kind }))],
  ];
  const labelSelector = `${LABEL.managedBy}=${MANAGER},${PART_OF}=${systemNamespace}`;
  const lists = await Promise.all(
    types.map((type) => client.list({ ...type, labelSelector, metadataOnly: true }).catch(ignoring(404))),
  );
  // A controller may copy a Gateway's labels to what it makes for it.
  return lists.flatMap((list) => list?.items ?? []).filter(({ metadata }) => !metadata.ownerReferences?.length);
}

/** Rights go first, so that the credential is never left with them and without its policies. */
export async function removeInstalled({ client }: Cluster, objects: KubeObject[]): Promise<void> {
  for (const wave of [objects.filter(grantsRights), objects.filter((object) => !grantsRights(object))]) {
    await Promise.all(wave.map((object) => client.delete(refOf(object))));
  }
}

export function grantsRights({ apiVersion }: ObjectType): boolean {
  return apiVersion === TYPES.role.apiVersion;
}

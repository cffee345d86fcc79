import type { V1CustomResourceDefinition } from '@kubernetes/client-node';
import type { KubeClient } from '../../kube/client.ts';
import { groupOf, type KubeObject, type ObjectType, type Raw } from '../../kube/object.ts';
import type { Resource } from '../../kube/resources.ts';
import type { PlannedObject } from '../../config/context.ts';
import type { Settings } from '../../config/settings.ts';
import type { Report } from './report.ts';

export type AllowedKinds = Pick<Settings, 'clusterKinds' | 'customKinds'>;

const BUILT_IN =
  'Pod Service Secret ConfigMap ServiceAccount PersistentVolumeClaim Deployment StatefulSet DaemonSet ReplicaSet Job CronJob Role RoleBinding NetworkPolicy Lease'.split(
    ' ',
  );

/** Whether an object lives in a namespace. Refuses a kind that the cluster lacks or the installation doesn't allow. */
export async function admitKind(
  planned: PlannedObject,
  client: Pick<KubeClient, 'resource'>,
  settings: AllowedKinds,
  report: Report,
): Promise<boolean> {
  const { kind, apiVersion } = planned.object;
  // Slipway itself reads this kind, as a chain.
  if (kind === 'AppNetConfig') return true;
  const namespaced = (await servedAs({ apiVersion, kind }, client))?.namespaced;
  const reason = objectionTo(planned.object, namespaced, settings);
  if (reason) report.refuse(planned, reason);
  return namespaced ?? true;
}

function objectionTo(type: ObjectType, isNamespaced: boolean | undefined, settings: AllowedKinds): string | undefined {
  const { kind, apiVersion } = type;
  const allowing = (flag: string, name: string): string =>
    `which this installation does not allow. An operator can allow it with \`slipway install --${flag} ${name}\``;
  if (isNamespaced === undefined) return `is of a kind that this cluster does not serve in ${apiVersion}`;
  if (!isNamespaced) {
    const clusterKind = kind === 'ClusterRoleBinding' ? 'ClusterRole' : kind;
    if (settings.clusterKinds.includes(clusterKind)) return undefined;
    return `is cluster-scoped, ${allowing('allow-cluster-kind', clusterKind)}`;
  }
  const group = groupOf(type);
  if (group.includes('.') && !group.endsWith('.k8s.io'))
    return settings.customKinds.includes(kind) ? undefined : `is of a custom kind, ${allowing('allow-kind', kind)}`;
  return BUILT_IN.includes(kind) ? undefined : 'is of a kind that a preview may not hold';
}

/** Whether an object defines a custom kind that the cluster has already. Helm skips those too. */
export async function isServedDefinition(object: KubeObject, client: Pick<KubeClient, 'resource'>): Promise<boolean> {
  if (object.kind !== 'CustomResourceDefinition' || object.apiVersion !== 'apiextensions.k8s.io/v1') return false;
  const { group, names, versions } = (object as Raw<V1CustomResourceDefinition>).spec;
  const served = await Promise.all(
    versions.map(({ name }) => servedAs({ apiVersion: `${group}/${name}`, kind: names.kind }, client)),
  );
  return served.some(Boolean);
}

async function servedAs(type: ObjectType, client: Pick<KubeClient, 'resource'>): Promise<Resource | undefined> {
  return /^([a-z0-9][-.a-z0-9]*\/)?[a-z0-9]+$/.test(type.apiVersion) ? client.resource(type) : undefined;
}

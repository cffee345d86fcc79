import type { V1CustomResourceDefinition } from '@kubernetes/client-node';
import type { KubeClient } from '../../kube/client.ts';
import { groupOf, type KubeObject, type ObjectType, type Raw } from '../../kube/object.ts';
import type { Resource } from '../../kube/resources.ts';
import type { PlannedObject } from '../../config/context.ts';
import type { Settings } from '../../config/settings.ts';
import { refusal } from './report.ts';

const BUILT_IN =
  'Pod Service Secret ConfigMap ServiceAccount PersistentVolumeClaim Deployment StatefulSet DaemonSet ReplicaSet Job CronJob Role RoleBinding NetworkPolicy Lease'.split(
    ' ',
  );

/** Whether an object lives in a namespace. Refuses a kind that the cluster lacks or the installation doesn't allow. */
export async function admitKind(
  step: PlannedObject,
  client: KubeClient,
  settings: Pick<Settings, 'clusterKinds' | 'customKinds'>,
): Promise<boolean> {
  const { kind, apiVersion } = step.object;
  // Read by Slipway itself, as a chain.
  if (kind === 'AppNetConfig') return true;
  const group = groupOf(step.object);
  const namespaced = (await servedAs({ apiVersion, kind }, client))?.namespaced;
  if (namespaced === undefined) throw refusal(step, `is of a kind that this cluster does not serve in ${apiVersion}`);

  const allowing = (flag: string, name: string): string =>
    `which this installation does not allow. An operator can allow it with \`slipway install --${flag} ${name}\``;
  const clusterKind = kind === 'ClusterRoleBinding' ? 'ClusterRole' : kind;
  if (!namespaced && !settings.clusterKinds.includes(clusterKind))
    throw refusal(step, `is cluster-scoped, ${allowing('allow-cluster-kind', clusterKind)}`);
  const isCustom = group.includes('.') && !group.endsWith('.k8s.io');
  if (namespaced && isCustom && !settings.customKinds.includes(kind))
    throw refusal(step, `is of a custom kind, ${allowing('allow-kind', kind)}`);
  if (namespaced && !isCustom && !BUILT_IN.includes(kind))
    throw refusal(step, 'is of a kind that a preview may not hold');
  return namespaced;
}

/** Whether an object defines a custom kind that the cluster has already. Helm skips those too. */
export async function isServedDefinition(object: KubeObject, client: KubeClient): Promise<boolean> {
  if (object.kind !== 'CustomResourceDefinition' || object.apiVersion !== 'apiextensions.k8s.io/v1') return false;
  const { group, names, versions } = (object as Raw<V1CustomResourceDefinition>).spec;
  const served = await Promise.all(
    versions.map(({ name }) => servedAs({ apiVersion: `${group}/${name}`, kind: names.kind }, client)),
  );
  return served.some(Boolean);
}

async function servedAs(type: ObjectType, client: KubeClient): Promise<Resource | undefined> {
  return /^([a-z0-9][-.a-z0-9]*\/)?[a-z0-9]+$/.test(type.apiVersion) ? client.resource(type) : undefined;
}

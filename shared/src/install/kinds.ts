import { InputError } from '../model/errors.ts';
import type { KubeClient } from '../kube/client.ts';
import { discover, type ServedKind } from '../kube/discovery.ts';
import type { Settings } from '../config/settings.ts';
import { suggest } from '../config/problems.ts';

/** RBAC names resources, and operators name kinds. */
export async function resolveKinds(
  client: KubeClient,
  { clusterKinds, customKinds }: Pick<Settings, 'clusterKinds' | 'customKinds'>,
): Promise<ServedKind[]> {
  if (!clusterKinds.length && !customKinds.length) return [];
  const served = await servedKinds(client);
  const find = (name: string, namespaced: boolean): ServedKind[] => {
    const candidates = served.filter((one) => one.namespaced === namespaced && one.kind !== 'Namespace');
    // Kubernetes' own namespaced kinds are either allowed already or would lift the guards.
    const allowed = candidates.filter(({ group }) => !namespaced || isCustom(group));
    const found = allowed.filter(({ kind }) => kind === name);
    if (found.length) return found;
    const [flag, what] = namespaced
      ? ['--allow-kind', 'namespaced custom']
      : ['--allow-cluster-kind', 'cluster-scoped'];
    const hint = suggest(
      name,
      allowed.map(({ kind }) => kind),
    );
    throw new InputError(`${flag}: the cluster has no ${what} kind "${name}" that an environment could hold.${hint}`);
  };
  const cluster = clusterKinds.flatMap((kind) => (kind === 'ClusterRole' ? [kind, 'ClusterRoleBinding'] : kind));
  return [...cluster.flatMap((kind) => find(kind, false)), ...customKinds.flatMap((kind) => find(kind, true))];
}

function isCustom(group: string): boolean {
  return group.includes('.') && !group.endsWith('.k8s.io');
}

async function servedKinds(client: KubeClient): Promise<ServedKind[]> {
  const all = (await discover(client)).flatMap(({ kinds }) => kinds);
  return [...new Map(all.map((one) => [`${one.plural}.${one.group}`, one])).values()];
}

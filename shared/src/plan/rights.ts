import type { V1PolicyRule } from '@kubernetes/client-node';
import { digest, slugOf } from '../kube/names.ts';
import type { KubeObject, ObjectType } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import type { Engine } from '../config/engine.ts';
import type { PlanContext } from '../config/context.ts';

const READS = ['get', 'list', 'watch'];

/**
 * What an engine may write in its own namespace. With more it could relabel the Namespace, drop the quota or the
 * NetworkPolicy, publish a host or an outside address, or hand itself further rights.
 */
export const WRITABLE: Record<string, string[]> = {
  '': [
    'pods',
    'pods/exec',
    'pods/attach',
    'pods/log',
    'pods/portforward',
    'pods/eviction',
    'configmaps',
    'secrets',
    'events',
    'persistentvolumeclaims',
  ],
  apps: ['deployments', 'deployments/scale', 'statefulsets', 'statefulsets/scale', 'replicasets'],
  batch: ['jobs', 'cronjobs'],
  'coordination.k8s.io': ['leases'],
  'events.k8s.io': ['events'],
};

/** The first right among a Role's rules that could lift the namespace's guards. */
export function unsafeRight(rules: V1PolicyRule[]): string | undefined {
  for (const { apiGroups = [], resources = [], verbs = [] } of rules) {
    const verb = verbs.find((each) => !READS.includes(each));
    // Rules often cross several groups with several resources, and most of those pairs don't exist.
    const isSafe = (resource: string): boolean =>
      apiGroups.every((group) => group === 'extensions' || Object.hasOwn(WRITABLE, group)) &&
      Object.values(WRITABLE).flat().includes(resource);
    const resource = verb && resources.find((each) => !isSafe(each));
    if (resource) return `"${verb}" on "${resource}"`;
  }
  return undefined;
}

/** The engine's ServiceAccount, and the roles that it asks for. */
export function planRights(
  name: string,
  { rbac }: Engine,
  { target, settings }: PlanContext,
  refuse: (message: string) => never,
): KubeObject[] {
  if (rbac?.clusterRules.length && !settings.clusterKinds.includes('ClusterRole')) {
    refuse(
      'asks for rights across the cluster, which this installation does not allow. An operator can allow them with `slipway install --allow-cluster-kind ClusterRole`',
    );
  }
  const grant = (role: ObjectType, binding: ObjectType, roleName: string, rules: V1PolicyRule[] = []): KubeObject[] => {
    const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: role.kind, name: roleName };
    const subjects = [{ kind: 'ServiceAccount', name, namespace: target.namespace }];
    return rules.length
      ? [
          { ...role, metadata: { name: roleName }, rules },
          { ...binding, metadata: { name: roleName }, roleRef, subjects },
        ]
      : [];
  };
  return [
    { ...TYPES.serviceAccount, metadata: { name }, automountServiceAccountToken: Boolean(rbac) },
    ...grant(TYPES.role, TYPES.roleBinding, name, rbac?.rules),
    ...grant(
      TYPES.clusterRole,
      TYPES.clusterRoleBinding,
      `${target.namespace}-${slugOf(name, 50)}-${digest(target.id + name, 6)}`,
      rbac?.clusterRules,
    ),
  ];
}

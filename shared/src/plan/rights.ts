import type { V1PolicyRule } from '@kubernetes/client-node';
import { digest, slugOf } from '../kube/names.ts';
import type { KubeObject, ObjectType } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import type { Engine } from '../config/engine.ts';
import type { PlanContext } from '../config/context.ts';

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

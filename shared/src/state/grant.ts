import type { RbacV1Subject } from '@kubernetes/client-node';
import type { Target } from '../kube/names.ts';
import type { KubeObject } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { LABEL, MANAGER } from '../kube/labels.ts';
import { DEPLOYER, sharedName } from '../kube/installation.ts';

export const RBAC_GROUP = 'rbac.authorization.k8s.io';

/**
 * Gives the confined credential its rights in one environment's namespace. It has no environment label, as it is in no
 * revision and must not be pruned.
 */
export function grantObject({ namespace }: Pick<Target, 'namespace'>, systemNamespace: string): KubeObject {
  return {
    ...TYPES.roleBinding,
    metadata: { name: DEPLOYER, namespace, labels: { [LABEL.managedBy]: MANAGER } },
    roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name: sharedName(systemNamespace, 'environment') },
    subjects: [deployerSubject(systemNamespace)],
  };
}

export function deployerSubject(systemNamespace: string): RbacV1Subject {
  return { kind: 'ServiceAccount', name: DEPLOYER, namespace: systemNamespace };
}

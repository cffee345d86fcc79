import type { V1LabelSelector } from '@kubernetes/client-node';
import { routingPolicies } from '../routing/credential.ts';
import { resourcesOf } from '../kube/admission.ts';
import { NAMESPACE_PREFIX } from '../kube/names.ts';
import type { ServedKind } from '../kube/discovery.ts';
import type { KubeObject } from '../kube/object.ts';
import { LABEL } from '../kube/labels.ts';
import type { Settings } from '../config/settings.ts';
import { RBAC_GROUP } from '../state/grant.ts';
import {
  bindingGuards,
  CLAIM_GUARD,
  CLUSTER_OBJECT_GUARD,
  namespaceGuards,
  OUTSIDE_GUARD,
  POD_GUARD,
  SERVICE_GUARD,
} from './guards.ts';
import { deployerName } from '../kube/installation.ts';
import { gatePolicies, onlyToGate } from './gate/credential.ts';
import { CHANGES, objectsOf, type Policy } from './policy.ts';

const WRITES = [...CHANGES, 'DELETE'];

/** Each policy matches only the kinds that it must, so a fault in one can't stop the rest of the cluster. */
export function policyObjects(
  settings: Settings,
  systemNamespace: string,
  kinds: ServedKind[],
  hasGate: boolean,
): KubeObject[] {
  const deployer = `request.userInfo.username == '${deployerName(systemNamespace)}'`;
  // The credential can hand its rights to an engine's account and then act as that, so the same rules hold for those.
  const engine = (namespace: string): string =>
    `request.userInfo.username.startsWith('system:serviceaccount:' + ${namespace} + ':')`;
  const ownEngine = `oldObject != null && oldObject.metadata.name.startsWith('${NAMESPACE_PREFIX}') && oldObject.metadata.?labels[?'${LABEL.installation}'].orValue('') == '${systemNamespace}' && ${engine('oldObject.metadata.name')}`;
  const installation = (operator: string): V1LabelSelector => ({
    matchExpressions: [{ key: LABEL.installation, operator, values: [systemNamespace] }],
  });
  const inPreviews = { within: installation('In'), callers: `${deployer} || ${engine('request.namespace')}` };
  const bindings = resourcesOf(RBAC_GROUP, 'rolebindings');
  const scoped = kinds
    .filter(({ namespaced }) => !namespaced)
    .flatMap(({ group, plural }) => resourcesOf(group, plural));

  const policies: Policy[] = [
    {
      name: 'namespaces',
      resources: resourcesOf('', 'namespaces'),
      operations: WRITES,
      callers: `${deployer} || ${ownEngine}`,
      validations: namespaceGuards(systemNamespace, settings),
    },
    {
      name: 'outside',
      resources: [...bindings, ...resourcesOf('coordination.k8s.io', 'leases')],
      operations: WRITES,
      within: installation('NotIn'),
      callers: deployer,
      validations: [OUTSIDE_GUARD],
    },
    { name: 'bindings', resources: bindings, ...inPreviews, validations: bindingGuards(systemNamespace) },
    { name: 'addresses', resources: resourcesOf('', 'services'), ...inPreviews, validations: [SERVICE_GUARD] },
    { name: 'claims', resources: resourcesOf('', 'persistentvolumeclaims'), ...inPreviews, validations: [CLAIM_GUARD] },
    // Controllers create most pods, under their own names.
    {
      name: 'pods',
      resources: resourcesOf('', 'pods'),
      operations: ['CREATE'],
      within: inPreviews.within,
      validations: [POD_GUARD],
    },
    ...routingPolicies(settings.exposure).map(({ namespace, ...policy }) => ({
      ...policy,
      ...(namespace
        ? { within: { matchLabels: { 'kubernetes.io/metadata.name': namespace } }, callers: deployer }
        : inPreviews),
    })),
    {
      name: 'cluster-kinds',
      resources: scoped,
      operations: WRITES,
      callers: deployer,
      validations: [CLUSTER_OBJECT_GUARD],
    },
    ...(hasGate ? [...gatePolicies(systemNamespace), { ...onlyToGate(systemNamespace), ...inPreviews }] : []),
  ];
  return policies.filter(({ resources }) => resources.length).flatMap((policy) => objectsOf(policy, systemNamespace));
}

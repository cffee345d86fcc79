import type { RbacV1Subject, V1PolicyRule } from '@kubernetes/client-node';
import { routingRights } from '../routing/credential.ts';
import { MANAGE, READ, rule, WRITE } from '../kube/rbac.ts';
import type { ServedKind } from '../kube/discovery.ts';
import type { KubeObject } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { WRITABLE } from '../kube/rbac.ts';
import type { Settings } from '../config/settings.ts';
import { SETTINGS_NAME } from '../state/settings.ts';
import { leaseRef } from '../state/lease.ts';
import { deployerSubject, RBAC_GROUP } from '../state/grant.ts';
import { DEPLOYER, gateSubject, sharedName } from '../kube/installation.ts';
import { GATE } from '../model/shared-gate.ts';
import { GATE_CLUSTER_RULES, GATE_PREVIEW_RULES, RULES_TO_SEE_GATE, rulesToReachGate } from './gate/credential.ts';

/** The ServiceAccount, with its roles and their bindings. */
export function roleObjects(
  settings: Settings,
  systemNamespace: string,
  kinds: ServedKind[],
  hasGate: boolean,
): KubeObject[] {
  const name = (part: string): string => sharedName(systemNamespace, part);
  const deployer = [deployerSubject(systemNamespace)];
  const { l4 } = routingRights(settings.exposure);
  const signers = [
    ...settings.oidc.users.map((user) => ({ apiGroup: RBAC_GROUP, kind: 'User', name: user })),
    ...settings.oidc.groups.map((group) => ({ apiGroup: RBAC_GROUP, kind: 'Group', name: group })),
  ];
  return [
    {
      ...TYPES.serviceAccount,
      metadata: { name: DEPLOYER, namespace: systemNamespace },
      automountServiceAccountToken: false,
    },
    {
      ...TYPES.clusterRole,
      metadata: { name: name('environment') },
      rules: [...environmentRules(settings, kinds), ...(hasGate ? rulesToReachGate(systemNamespace) : [])],
    },
    ...bound(
      { name: name('cluster') },
      [...clusterRules(settings, systemNamespace, kinds), ...rancherRules(settings)],
      deployer,
    ),
    ...bound(
      { name: DEPLOYER, namespace: systemNamespace },
      [settingsRule(), ...(hasGate ? RULES_TO_SEE_GATE : [])],
      deployer,
    ),
    ...(hasGate ? gateRoleObjects(systemNamespace) : []),
    ...(l4 ? bound({ name: name('ports'), namespace: l4.namespace }, l4.rules, deployer) : []),
    // They act as the ServiceAccount, so no environment names them, and dropping one here ends all of its access.
    ...(signers.length
      ? bound(
          { name: 'slipway-sign-in', namespace: systemNamespace },
          [rule('', ['serviceaccounts'], ['impersonate'], [DEPLOYER])],
          signers,
        )
      : []),
  ];
}

function gateRoleObjects(systemNamespace: string): KubeObject[] {
  return [
    { ...TYPES.serviceAccount, metadata: { name: GATE, namespace: systemNamespace } },
    ...bound({ name: sharedName(systemNamespace, 'gate') }, GATE_CLUSTER_RULES, [gateSubject(systemNamespace)]),
    {
      ...TYPES.clusterRole,
      metadata: { name: sharedName(systemNamespace, 'gate-in-preview') },
      rules: GATE_PREVIEW_RULES,
    },
  ];
}

function settingsRule(): V1PolicyRule {
  return rule('', ['secrets'], ['get'], [SETTINGS_NAME]);
}

/** Held everywhere. RBAC can't narrow these writes to previews; the admission policies do. */
export function clusterRules(settings: Settings, systemNamespace: string, kinds: ServedKind[]): V1PolicyRule[] {
  const scoped = kinds.filter(({ namespaced }) => !namespaced);
  return [
    rule('', ['namespaces'], MANAGE),
    rule('', ['nodes'], ['get', 'list']),
    rule('storage.k8s.io', ['storageclasses'], ['get', 'list']),
    // A deploy takes its lock while the namespace's RoleBinding is still being written, so this right can't come from that.
    rule('coordination.k8s.io', ['leases'], ['create']),
    rule('coordination.k8s.io', ['leases'], ['get', 'update', 'delete'], [leaseRef({ namespace: '' }).name]),
    // RBAC can limit a creation to one name only if it is an apply, as a POST has no name in its path.
    rule(RBAC_GROUP, ['rolebindings'], ['create', 'patch'], [DEPLOYER]),
    rule(RBAC_GROUP, ['clusterroles'], ['bind'], [sharedName(systemNamespace, 'environment')]),
    ...routingRights(settings.exposure).cluster,
    ...scoped.map(({ group, plural }) => rule(group, [plural], WRITE)),
    ...(settings.clusterKinds.includes('ClusterRole')
      ? [rule(RBAC_GROUP, ['clusterroles'], ['bind', 'escalate'])]
      : []),
  ];
}

/**
 * Rancher's webhook asks for these before it lets anyone set a namespace's Pod Security or its project. They mean
 * nothing elsewhere, and are always granted, as a cluster may be imported into Rancher at any time.
 */
function rancherRules({ namespaces }: Settings): V1PolicyRule[] {
  const project = namespaces.annotations['field.cattle.io/projectId']?.split(':')[1];
  return [
    rule('management.cattle.io', ['projects'], ['updatepsa']),
    ...(project ? [rule('management.cattle.io', ['projects'], ['manage-namespaces'], [project])] : []),
  ];
}

/** Held only in an environment's namespace, through its grant. */
function environmentRules(settings: Settings, kinds: ServedKind[]): V1PolicyRule[] {
  return [
    // RBAC lets nobody hand out a right that they lack, so these two are all that an engine's Role may hold.
    rule('*', ['*'], READ),
    { apiGroups: [...Object.keys(WRITABLE), 'extensions'], resources: Object.values(WRITABLE).flat(), verbs: ['*'] },
    rule('', ['services', 'serviceaccounts', 'resourcequotas', 'limitranges'], WRITE),
    rule('apps', ['daemonsets'], WRITE),
    rule(RBAC_GROUP, ['roles', 'rolebindings'], WRITE),
    ...routingRights(settings.exposure).environment,
    ...kinds.filter(({ namespaced }) => namespaced).map(({ group, plural }) => rule(group, [plural], WRITE)),
  ];
}

function bound(metadata: KubeObject['metadata'], rules: V1PolicyRule[], subjects: RbacV1Subject[]): KubeObject[] {
  const [role, binding] = metadata.namespace
    ? [TYPES.role, TYPES.roleBinding]
    : [TYPES.clusterRole, TYPES.clusterRoleBinding];
  const roleRef = { apiGroup: RBAC_GROUP, kind: role.kind, name: metadata.name };
  return [
    { ...role, metadata, rules },
    { ...binding, metadata, roleRef, subjects },
  ];
}

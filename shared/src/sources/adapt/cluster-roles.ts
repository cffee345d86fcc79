// Many charts ask for rights across the cluster by default, although they use them only in their own namespace.
import type { V1ClusterRole, V1PolicyRule, V1RoleBinding } from '@kubernetes/client-node';
import { type KubeObject, keyOf, type Raw } from '../../kube/object.ts';
import { READ } from '../../kube/rbac.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import { podSpecOf } from '../../kube/workloads.ts';
import type { AllowedKinds } from './kinds.ts';
import type { Omissions } from './omissions.ts';
import type { Note } from './report.ts';

/** What a pod reads to find its peers, or its settings. */
const READ_NEARBY = ['configmaps', 'secrets', 'pods', 'services', 'endpoints', 'endpointslices', 'events'];
/** Lets a server check other pods' tokens, as one way of signing in among several. */
const TOKEN_REVIEWER = 'system:auth-delegator';

type Binding = Raw<V1RoleBinding>;

/**
 * Adds to `omitted` the roles and bindings that a preview doesn't need. Where the installation allows no ClusterRole,
 * one that only reads what a namespace holds becomes a Role.
 */
export function narrowClusterRoles(
  objects: KubeObject[],
  omitted: Omissions,
  settings: AllowedKinds,
  note: Note,
): void {
  const bindings = objects.filter(isBinding);
  const accountsOf = (isOmitted: boolean): string[] =>
    objects.flatMap((object) => {
      const pod = omitted.has(object) === isOmitted ? podSpecOf(object) : undefined;
      return pod ? [pod.serviceAccountName ?? pod.serviceAccount ?? 'default'] : [];
    });
  const [used, idle] = [accountsOf(false), accountsOf(true)];
  for (const binding of bindings) {
    const { subjects = [], roleRef } = binding;
    if (subjects.length && subjects.every(({ name }) => idle.includes(name) && !used.includes(name)))
      omitted.set(binding, 'so are the pods that it is for');
    else if (roleRef.name === TOKEN_REVIEWER) omitted.set(binding, "a preview may not check the cluster's tokens");
  }

  const allowsClusterRoles = settings.clusterKinds.includes('ClusterRole');
  const keys = new Set(objects.map(keyOf));
  for (const role of objects.filter(isRole)) {
    const { name } = role.metadata;
    const all = bindings.filter(({ roleRef }) => roleRef.kind === role.kind && roleRef.name === name);
    const own = all.filter((binding) => !omitted.has(binding));
    const { rules = [] } = role;
    const isRefusable = isType(role, TYPES.clusterRole) && !allowsClusterRoles;
    const extendsOthers = Object.keys(role.metadata.labels ?? {}).some((label) => label.includes('aggregate-to-'));
    if (!own.length && (all.length || (isRefusable && extendsOthers)))
      omitted.set(role, 'nothing in the preview is given it');
    else if (!isRefusable || !own.length || role.aggregationRule) continue;
    else if (!rules.length) for (const object of [role, ...own]) omitted.set(object, 'it grants nothing');
    else if (rules.every(readsNearby) || own.every((binding) => isType(binding, TYPES.roleBinding))) {
      note(role, "grants its rights only in the environment's namespace");
      for (const object of [role, ...own.filter((binding) => isType(binding, TYPES.clusterRoleBinding))]) {
        object.kind = object.kind.replace('Cluster', '');
        if (keys.has(keyOf(object))) object.metadata.name += '-cluster';
      }
      for (const { roleRef } of own) Object.assign(roleRef, { kind: 'Role', name: role.metadata.name });
    }
  }
}

function readsNearby({ verbs = [], resources = [] }: V1PolicyRule): boolean {
  return (
    resources.length > 0 &&
    resources.every((one) => READ_NEARBY.includes(one)) &&
    verbs.every((verb) => READ.includes(verb))
  );
}

function isBinding(object: KubeObject): object is Binding {
  return isType(object, TYPES.roleBinding) || isType(object, TYPES.clusterRoleBinding);
}

function isRole(object: KubeObject): object is Raw<V1ClusterRole> {
  return isType(object, TYPES.role) || isType(object, TYPES.clusterRole);
}

import type { V1ClusterRole, V1RoleBinding } from '@kubernetes/client-node';
import { digest, type Target } from '../../kube/names.ts';
import { type KubeObject, keyOf, type Raw } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import type { PlannedObject } from '../../config/context.ts';
import { unsafeRight } from '../../kube/rbac.ts';
import type { Report } from './report.ts';

/** Lets bindings give only the sources' own roles, to the environment's own accounts, under names that no other preview has. */
export function adaptBindings(objects: PlannedObject[], { id, namespace }: Target, report: Report): void {
  const byKey = new Map(objects.map(({ object }) => [keyOf(object), object]));
  const isClusterWide = (object: KubeObject): boolean =>
    isType(object, TYPES.clusterRole) || isType(object, TYPES.clusterRoleBinding);
  const ownName = (name: string): string => `${namespace}-${name.slice(0, 100)}-${digest(id + name, 6)}`;

  for (const planned of objects) {
    if (!isType(planned.object, TYPES.roleBinding) && !isType(planned.object, TYPES.clusterRoleBinding)) continue;
    const binding = planned.object as Raw<V1RoleBinding>;
    const { kind, name } = binding.roleRef;
    const role = byKey.get(keyOf({ ...TYPES.role, kind, name })) as Raw<V1ClusterRole> | undefined;
    if (!role && !(kind === 'ClusterRole' && name === 'view')) {
      report.refuse(
        planned,
        `grants the ${kind} ${name}, which the sources don't declare, so a preview can't vouch for its rights`,
      );
    }
    const right = role && kind === 'ClusterRole' && !isClusterWide(binding) && unsafeRight(role.rules ?? []);
    if (right) report.refuse(planned, `grants ${right}, which could lift the namespace's guards`);
    if (role && kind === 'ClusterRole') binding.roleRef.name = ownName(name);
    binding.subjects = binding.subjects?.flatMap((subject) => {
      if (subject.kind === 'ServiceAccount') return [{ ...subject, namespace }];
      report.note(binding, `grants nothing to the ${subject.kind} ${subject.name}, who is not part of the environment`);
      return [];
    });
  }
  for (const { object } of objects.filter((planned) => isClusterWide(planned.object))) {
    const labels = Object.keys(object.metadata.labels ?? {}).filter((label) => label.includes('aggregate-to-'));
    for (const label of labels) delete object.metadata.labels![label];
    report.note(
      object,
      `is named ${ownName(object.metadata.name)}, so that each preview has its own${labels.length ? ', and adds to no other role' : ''}`,
    );
    object.metadata.name = ownName(object.metadata.name);
  }
}

import { InputError } from '../model/errors.ts';
import { type KubeObject, keyOf } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { problemAt, suggest } from '../config/problems.ts';
import type { Pass } from './draft.ts';
import type { PlannedObject } from '../config/context.ts';
import { ADDRESS_OF, isWorkload, podSpecOf, templateOf } from '../kube/workloads.ts';

/** A pod that starts before one of these exists backs off, or starts unguarded. */
const GROUNDWORK = [
  'ResourceQuota',
  'LimitRange',
  'NetworkPolicy',
  'ServiceAccount',
  'Service',
  'Secret',
  'ConfigMap',
  'PersistentVolumeClaim',
  'Role',
  'ClusterRole',
  'CustomResourceDefinition',
];

/** 0: groundwork. 1: bindings, which are checked against their role. 2: what needs no order. 3: workloads. */
export function waveOf(object: KubeObject): 0 | 1 | 2 | 3 {
  if (GROUNDWORK.includes(object.kind)) return 0;
  if (object.kind.endsWith('RoleBinding')) return 1;
  return templateOf(object) ? 3 : 2;
}

/** Turns `needs` into `after`, refuses a cycle, and sorts the objects as they will be applied. */
export const putInOrder: Pass = (draft, { spec }) => {
  const planned = draft.objects;
  const workloads = planned.filter(({ object }) => isWorkload(object));
  const keyByName = new Map(workloads.map(({ object }) => [object.metadata.name, keyOf(object)]));
  for (const step of workloads) {
    const { name } = step.object.metadata;
    const needs = (Object.hasOwn(spec.engines, name) ? spec.engines[name]!.needs : []).map((need, index) => {
      if (keyByName.has(need)) return keyByName.get(need)!;
      const message = `names "${need}", which is not an engine.${suggest(
        need,
        [...keyByName.keys()].filter((other) => other !== name),
      )}`;
      throw new InputError(problemAt(spec.where, ['engines', name, 'needs', index], message));
    });
    const addresses = (podSpecOf(step.object)?.hostAliases ?? []).flatMap(({ ip }) =>
      ip?.startsWith(ADDRESS_OF) ? [keyOf({ ...TYPES.service, name: ip.slice(ADDRESS_OF.length) })] : [],
    );
    step.after = [...new Set([...(step.after ?? []), ...needs, ...addresses])];
  }

  const byKey = new Map(planned.map((step) => [keyOf(step.object), step]));
  const depths = new Map<PlannedObject, number>();
  const depthOf = (step: PlannedObject, trail: PlannedObject[]): number => {
    if (trail.includes(step)) {
      const names = [...trail.slice(trail.indexOf(step)), step].map(({ object }) => object.metadata.name);
      throw new InputError({
        ...step.origin,
        message: `These need each other, so none can start: ${names.join(' → ')}.`,
      });
    }
    if (!depths.has(step)) {
      step.after = step.after?.filter((key) => byKey.has(key));
      depths.set(step, Math.max(0, ...(step.after ?? []).map((key) => depthOf(byKey.get(key)!, [...trail, step]) + 1)));
    }
    return depths.get(step)!;
  };
  const rank = new Map(planned.map((step) => [step, depthOf(step, []) * 4 + waveOf(step.object)]));
  draft.objects = planned.toSorted((a, b) => rank.get(a)! - rank.get(b)!);
};

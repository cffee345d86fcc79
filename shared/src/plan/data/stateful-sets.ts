import type { V1StatefulSetSpec } from '@kubernetes/client-node';
import type { KubeObject } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import { InputError } from '../../model/errors.ts';
import type { Pass } from '../draft.ts';
import { claimSuffixOf, claimTemplatesOf } from './mounts.ts';

/** Whether Kubernetes deletes this StatefulSet's claims when it is replaced, or scaled down as sleep does. */
export function deletesClaims(object: KubeObject): boolean {
  if (!isType(object, TYPES.statefulSet)) return false;
  const policy = (object.spec as V1StatefulSetSpec | undefined)?.persistentVolumeClaimRetentionPolicy;
  return policy?.whenDeleted === 'Delete' || policy?.whenScaled === 'Delete';
}

export const RETAIN_CLAIMS = { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain', whenScaled: 'Retain' } };

export function retainingClaims(object: KubeObject): KubeObject {
  return deletesClaims(object) ? { ...object, spec: { ...(object.spec as object), ...RETAIN_CLAIMS } } : object;
}

/** Has every StatefulSet keep its claims, and refuses two whose templates would make one claim. */
export const guardStatefulSets: Pass = (draft) => {
  const owners = new Map<string, string>();
  for (const step of draft.objects) {
    const { name } = step.object.metadata;
    for (const { metadata } of claimTemplatesOf(step.object)) {
      const claim = `${metadata?.name}${claimSuffixOf(step.object)}`;
      const other = owners.get(claim) ?? name;
      if (other !== name) {
        const message = `The StatefulSets ${other} and ${name} would both write to the claim ${claim}. Rename one of their claim templates.`;
        throw new InputError({ ...step.origin, message });
      }
      owners.set(claim, name);
    }
    if (!deletesClaims(step.object)) continue;
    step.object = retainingClaims(step.object);
    draft.notes.push(
      `StatefulSet ${name} keeps its claims, whatever its retention policy says: they go with the environment.`,
    );
  }
};

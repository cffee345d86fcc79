// The passes that refuse objects for their names or their rights.
import type { V1Role } from '@kubernetes/client-node';
import type { PlannedObject } from '../config/context.ts';
import { RESERVED } from '../kube/names.ts';
import { keyOf, type Raw } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { isWorkload } from '../kube/workloads.ts';
import { InputError } from '../model/errors.ts';
import type { Pass } from './draft.ts';
import { unsafeRight } from '../kube/rbac.ts';

const RESERVED_KEYS = Object.values(RESERVED).map(keyOf);

/** Merges equal objects, such as a shared volume's claim. Refuses different ones of one name, and Slipway's own names. */
export const checkNames: Pass = (draft) => {
  const byKey = new Map<string, PlannedObject>();
  for (const planned of draft.objects) {
    const { object, origin } = planned;
    // Workloads of all kinds share one set of names, as engines.
    const key = isWorkload(object) ? `workload "${object.metadata.name}"` : keyOf(object);
    if (RESERVED_KEYS.includes(key))
      throw new InputError({ ...origin, message: `Slipway keeps ${key} for itself. Choose another name.` });
    const earlier = byKey.get(key);
    if (!earlier) byKey.set(key, planned);
    else if (JSON.stringify(earlier.object) !== JSON.stringify(object)) {
      const { file, line } = earlier.origin ?? {};
      const place = file ? ` The other is in ${file}${line ? `:${line}` : ''}.` : '';
      throw new InputError({ ...origin, message: `The ${key} is declared twice.${place} Rename one of them.` });
    }
  }
  draft.objects = [...byKey.values()];
};

export const checkRoles: Pass = (draft) => {
  for (const { object, origin } of draft.objects) {
    const right = isType(object, TYPES.role) && unsafeRight((object as Raw<V1Role>).rules ?? []);
    if (!right) continue;
    const allowed =
      'An engine may read anything in its namespace, and write pods, workloads, config, claims, events and leases.';
    throw new InputError({
      ...origin,
      message: `The rules of ${object.metadata.name} grant ${right}, which could lift the namespace's guards. ${allowed}`,
    });
  }
};

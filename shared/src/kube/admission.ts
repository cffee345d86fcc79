// The parts from which ValidatingAdmissionPolicies are written. Expressions are in CEL.

export interface Validation {
  expression: string;
  /** What the refused caller reads. */
  message: string;
}

export interface ResourceRule {
  apiGroups: string[];
  resources: string[];
}

export function resourcesOf(group: string, ...resources: string[]): ResourceRule[] {
  return [{ apiGroups: [group], resources }];
}

/** A string, list or map as a CEL literal. */
export function literal(value: unknown): string {
  return JSON.stringify(value);
}

/**
 * Whether every label or annotation that the caller added or changed passes `isAllowed`, an expression of `key` and
 * `value`. What a controller put there earlier, or a mutating webhook in this request, is not the caller's doing.
 *
 * The API server records the caller's fields in `managedFields` before the webhooks run, so a key that no manager owns
 * came from a webhook. A caller can make it skip that record, which then is empty or as it was before. In those two
 * cases every change counts as the caller's.
 */
export function callerSetsOnly(field: 'labels' | 'annotations', isAllowed: string[]): string {
  const entries = `object.metadata.?${field}.orValue({})`;
  const managers = (object: string): string => `dyn(${object}.metadata).?managedFields.orValue([])`;
  const isUnchanged = `oldObject != null && oldObject.metadata.?${field}[?key] == optional.of(value)`;
  const isFromWebhook = [
    `size(${managers('object')}) > 0`,
    `(oldObject == null || ${managers('oldObject')} != ${managers('object')})`,
    `!${managers('object')}.exists(manager, manager.?fieldsV1[?'f:metadata'][?'f:${field}'][?('f:' + key)].hasValue())`,
  ].join(' && ');
  const passes = [...isAllowed, isUnchanged, isFromWebhook].map((test) => `(${test})`).join(' || ');
  // Binding `value` through a list of one works on Kubernetes 1.30, which has no comprehension of two variables.
  return `${entries}.all(key, [${entries}[key]].all(value, ${passes}))`;
}

/** For `callerSetsOnly`: exactly these keys, each with its value. */
export function isOneOf(...maps: Record<string, string>[]): string[] {
  return maps.flatMap(Object.entries).map(([key, value]) => `key == ${literal(key)} && value == ${literal(value)}`);
}

import { callerSetsOnly, isOneOf, literal, type Validation } from '../kube/admission.ts';
import type { Settings } from '../config/settings.ts';
import { NAMESPACE_PREFIX } from '../kube/names.ts';
import { LABEL, MANAGER } from '../kube/labels.ts';
import { DEPLOYER, sharedName } from '../kube/installation.ts';
import { GATE } from '../model/shared-gate.ts';

// What the admission policies check, in CEL. A guard's message is what the refused caller reads.

export const POD_SECURITY_LABEL = 'pod-security.kubernetes.io/enforce';

const label = (object: string, key: string): string => `${object}.metadata.?labels[?'${key}'].orValue('')`;
const unlessDeleting = (expression: string): string => `object == null || (${expression})`;
const both = (test: (object: string) => string): string =>
  ['object', 'oldObject'].map((object) => `(${object} == null || (${test(object)}))`).join(' && ');

export function namespaceGuards(systemNamespace: string, { namespaces }: Settings): Validation[] {
  const isPreview = (object: string): string =>
    [
      `${object}.metadata.name.startsWith('${NAMESPACE_PREFIX}')`,
      `${label(object, LABEL.managedBy)} == '${MANAGER}'`,
      `${label(object, LABEL.installation)} == '${systemNamespace}'`,
    ].join(' && ');
  const level = label('object', POD_SECURITY_LABEL);
  const wasRestricted = `oldObject != null && ${label('oldObject', POD_SECURITY_LABEL)} == 'restricted'`;
  return [
    { expression: both(isPreview), message: 'This credential may only touch the namespaces of its own previews.' },
    {
      expression: unlessDeleting(`${level} == 'restricted' || ${level} == 'baseline' && !(${wasRestricted})`),
      message: "This credential may not loosen a namespace's Pod Security.",
    },
    ...carries('labels', namespaces.labels),
    ...carries('annotations', namespaces.annotations),
    // Other keys steer what else guards a cluster: Pod Security's version, webhooks' and NetworkPolicies' selectors.
    {
      expression: keepsForeign('labels', namespaces.labels),
      message: "This credential may only change Slipway's own labels.",
    },
    {
      expression: keepsForeign('annotations', namespaces.annotations),
      message: "This credential may only change Slipway's own annotations.",
    },
  ];
}

/** An operator's label may be what a network policy or a quota selects, so a new namespace can't do without it. */
function carries(field: 'labels' | 'annotations', required: Record<string, string>): Validation[] {
  return Object.keys(required).map((key) => ({
    expression: `oldObject != null || object.metadata.?${field}[?${literal(key)}].hasValue()`,
    message: `A preview's namespace must have ${key} among its ${field}. An older Slipway leaves it out.`,
  }));
}

/** The caller may add, change and remove only Slipway's own keys, and set those that the operator named. */
function keepsForeign(field: 'labels' | 'annotations', required: Record<string, string>): string {
  const isOurs = `key.startsWith('slipway.dev/') || key in ['${LABEL.managedBy}', '${POD_SECURITY_LABEL}', 'kubernetes.io/metadata.name']`;
  const removesNone = `oldObject == null || oldObject.metadata.?${field}.orValue({}).all(key, ${isOurs} || object.metadata.?${field}[?key].hasValue())`;
  return unlessDeleting(`${callerSetsOnly(field, [isOurs, ...isOneOf(required)])} && (${removesNone})`);
}

export const OUTSIDE_GUARD: Validation = {
  expression: 'false',
  message: 'This credential may only write in the namespaces of its own previews.',
};

export function bindingGuards(systemNamespace: string): Validation[] {
  const subjects = (test: string): string =>
    `object.?subjects.orValue([]).all(s, s.kind == 'ServiceAccount' && ${test})`;
  const grants = (part: string): string =>
    `object.roleRef.kind == 'ClusterRole' && object.roleRef.name == '${sharedName(systemNamespace, part)}'`;
  const to = (name: string): string =>
    subjects(`s.name == '${name}' && s.?namespace.orValue('') == '${systemNamespace}'`);
  const toEngines = subjects(`s.?namespace.orValue('') in ['', request.namespace]`);
  return [
    {
      expression: `(${grants('environment')}) ? ${to(DEPLOYER)} : (${grants('gate-in-preview')}) ? ${to(GATE)} : ${toEngines}`,
      message: "In a preview, rights go only to that preview's own service accounts, and never those of Slipway.",
    },
  ];
}

export const SERVICE_GUARD: Validation = {
  expression: `object.spec.type in ['ClusterIP', 'ExternalName'] && object.spec.?externalIPs.orValue([]).size() == 0`,
  message: 'A Service in a preview takes no node port, load balancer or external address. Use "expose".',
};

export const CLAIM_GUARD: Validation = {
  expression: `object.spec.?volumeName.orValue('') == (oldObject == null ? '' : oldObject.spec.?volumeName.orValue(''))`,
  message: "A claim in a preview may not name an existing volume, which could hold another's data.",
};

export const POD_GUARD: Validation = {
  expression: `!object.spec.?priorityClassName.orValue('').startsWith('system-')`,
  message: 'A pod in a preview may not take a system priority, which would evict other workloads.',
};

export const CLUSTER_OBJECT_GUARD: Validation = {
  expression: both(
    (object) =>
      `${label(object, LABEL.managedBy)} == '${MANAGER}' && ${object}.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'Namespace' && o.name.startsWith('${NAMESPACE_PREFIX}'))`,
  ),
  message: "This credential may only touch cluster-scoped objects that a preview's namespace owns.",
};

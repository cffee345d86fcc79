// A preview has one namespace. This keeps apart what the sources kept apart only by having several.
import type { V1LabelSelector, V1NetworkPolicySpec, V1ServiceSpec } from '@kubernetes/client-node';
import { type KubeObject, keyOf } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import { type PodTemplate, templateOf } from '../../kube/workloads.ts';
import type { PlannedObject } from '../../config/context.ts';
import type { Report } from './report.ts';

/** On a pod that a selector must tell from those of the sources' other namespaces. */
const SOURCE_NAMESPACE = 'slipway.dev/source-namespace';
/** Stands for the namespace of objects that name none. It is no namespace's name. */
const UNNAMED = 'UNNAMED';

/** Nothing refers to these by name. */
const FREELY_RENAMED = ['NetworkPolicy', 'RoleBinding'];
/** Two equal ones can be one, since they hold no data and run nothing. */
const MERGEABLE = ['ConfigMap', 'Secret', 'ServiceAccount', 'Role'];

interface Pod {
  template: PodTemplate;
  namespace: string;
}

/** Takes the objects that live in a namespace, and puts them all in the environment's. Returns those that remain. */
export function mergeNamespaces(objects: PlannedObject[], own: string, report: Report): PlannedObject[] {
  const namespaceOf = ({ metadata: { namespace } }: KubeObject): string =>
    !namespace || namespace === own ? UNNAMED : namespace;
  const given = new Map(objects.map(({ object }) => [object, namespaceOf(object)]));
  for (const object of given.keys()) object.metadata.namespace = own;
  const namespaces = new Set(given.values());
  const moved = [...namespaces].filter((namespace) => namespace !== UNNAMED);
  report.notes.unshift(...moved.map((name) => `The objects of the namespace ${name} move into the environment's.`));

  const pods = [...given].flatMap(([object, namespace]): Pod[] => {
    const template = templateOf(object);
    return template ? [{ template, namespace }] : [];
  });
  const remaining = objects.filter(({ object }) => !isAliasOfItself(object, objects, report));
  for (const { object } of remaining) {
    redirectPolicyPeers(object, pods, namespaces);
    if (namespaces.size > 1) confineSelectors(object, given.get(object)!, pods, report);
  }
  separateNames(remaining, given, report);
  return remaining;
}

/** An ExternalName Service often gives another namespace's Service its own name. Here the two would be one. */
function isAliasOfItself(object: KubeObject, all: PlannedObject[], report: Report): boolean {
  const { name, namespace } = object.metadata;
  const target = isType(object, TYPES.service) ? (object.spec as V1ServiceSpec).externalName : undefined;
  const isAlias =
    target?.split('.', 2).join('.') === `${name}.${namespace}` &&
    all.some((other) => other.object !== object && keyOf(other.object) === keyOf(object));
  if (isAlias) report.note(object, 'has an ExternalName of the same name, which is left out');
  return isAlias;
}

/** Narrows each selector that would now also match pods that were in another namespace. */
function confineSelectors(object: KubeObject, namespace: string, pods: Pod[], report: Report): void {
  for (const selector of selectorsOf(object)) {
    const matching = pods.filter(({ template }) => matches(selector, template));
    const own = pods.filter((pod) => pod.namespace === namespace && matches(selector, pod.template));
    const others = new Set(matching.map((pod) => pod.namespace).filter((other) => other !== namespace));
    // Objects that name no namespace are applied to one, which may well be one that the others name.
    const mayBeOne = !own.length && others.size === 1 && (namespace === UNNAMED || others.has(UNNAMED));
    if (!others.size || mayBeOne) continue;
    requireNamespace(selector, namespace, own);
    const place = namespace === UNNAMED ? 'that name no namespace' : `of the namespace ${namespace}`;
    report.note(object, `selects only the pods ${place}`);
  }
}

function requireNamespace(selector: V1LabelSelector, namespace: string, pods: Pod[]): void {
  (selector.matchLabels ??= {})[SOURCE_NAMESPACE] = namespace;
  for (const { template } of pods) ((template.metadata ??= {}).labels ??= {})[SOURCE_NAMESPACE] = namespace;
}

/** An object's selectors of pods in its own namespace, as parts of it. */
function selectorsOf(object: KubeObject): V1LabelSelector[] {
  if (isType(object, TYPES.service)) {
    const matchLabels = (object.spec as V1ServiceSpec).selector ?? {};
    return Object.keys(matchLabels).length ? [{ matchLabels }] : [];
  }
  if (isType(object, TYPES.networkPolicy)) {
    const spec = (object.spec ??= {}) as V1NetworkPolicySpec;
    const peers = (spec.egress ?? []).flatMap(({ to }) => to ?? []).filter((peer) => !peer.namespaceSelector);
    return [(spec.podSelector ??= {}), ...peers.flatMap((peer) => peer.podSelector ?? [])];
  }
  const terms = templateOf(object)?.spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const placement = terms.flatMap((term) =>
    (term.namespaces ?? term.namespaceSelector) ? [] : (term.labelSelector ?? []),
  );
  const own = templateOf(object) && (object.spec as { selector?: V1LabelSelector }).selector;
  return own ? [own, ...placement] : placement;
}

/** A rule that lets pods reach a namespace of the sources now lets them reach that namespace's pods here. */
function redirectPolicyPeers(policy: KubeObject, pods: Pod[], namespaces: Set<string>): void {
  if (!isType(policy, TYPES.networkPolicy)) return;
  for (const peer of ((policy.spec as V1NetworkPolicySpec | undefined)?.egress ?? []).flatMap(({ to }) => to ?? [])) {
    const labels = peer.namespaceSelector?.matchLabels ?? {};
    const namespace = labels['kubernetes.io/metadata.name'] ?? labels.name;
    if (!namespace || !namespaces.has(namespace)) continue;
    peer.namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': policy.metadata.namespace! } };
    const selector = (peer.podSelector ??= {});
    const own = pods.filter((pod) => pod.namespace === namespace && matches(selector, pod.template));
    if (namespaces.size > 1) requireNamespace(selector, namespace, own);
  }
}

function matches({ matchLabels = {}, matchExpressions = [] }: V1LabelSelector, { metadata }: PodTemplate): boolean {
  const labels = metadata?.labels ?? {};
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values = [] }) => {
      const isListed = operator.endsWith('In') ? values.includes(labels[key]!) : Object.hasOwn(labels, key);
      return isListed === (operator === 'In' || operator === 'Exists');
    })
  );
}

/** Two objects of one name would become one, and two claims one volume. */
function separateNames(objects: PlannedObject[], given: Map<KubeObject, string>, report: Report): void {
  const byKey = new Map<string, KubeObject>();
  for (const planned of objects) {
    const { object } = planned;
    const namesake = byKey.get(keyOf(object));
    if (!namesake) byKey.set(keyOf(object), object);
    if (!namesake || given.get(namesake) === given.get(object)) continue;
    const [first, second] = [namesake, object].map((one) => given.get(one)!.replace(UNNAMED, 'default'));
    if (FREELY_RENAMED.includes(object.kind)) {
      report.note(object, `of the namespace ${second} is named ${object.metadata.name}-${second}`);
      object.metadata.name += `-${second}`;
    } else if (!MERGEABLE.includes(object.kind) || JSON.stringify(namesake) !== JSON.stringify(object)) {
      report.refuse(planned, `is in both the namespaces ${first} and ${second}, and a preview has only one`, {
        advice: 'Rename one of the two.',
      });
    }
  }
}

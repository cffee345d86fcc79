// What a preview can do without.
import type { V1PersistentVolumeClaimSpec, V1StatefulSetSpec } from '@kubernetes/client-node';
import { groupOf, type KubeObject } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import { isScalable, isWorkload, podSpecOf } from '../../kube/workloads.ts';
import { selectedBy } from '../routes.ts';
import { demandsOnNode } from '../pod-security.ts';
import type { AllowedKinds } from './kinds.ts';
import type { Note } from './report.ts';

/** The objects to leave out, each with its reason. */
export type Omissions = Map<KubeObject, string>;

const ROUTERS =
  /^(gateway\.networking\.(x-)?k8s\.io|traefik\.(io|containo\.us)|route\.openshift\.io|projectcontour\.io|getambassador\.io|k8s\.nginx\.org|externaldns\.k8s\.io|networking\.gke\.io)$/;
const CLAIMS_A_HOST = 'a preview never claims a host of the source. Name its Service under "expose"';
const FIXED_SIZE = 'a preview keeps a fixed number of pods, so that it can sleep';
const NEW_VOLUMES = "a preview's claims get new volumes of the cluster's own class";
const SEES_ALL = 'it would see the requests of every namespace';

/** By `Kind.group`. */
const NEVER_HELD = new Map([
  ['Namespace', 'the environment has its own'],
  ['ResourceQuota', "the installation's quota applies"],
  ['LimitRange', "the installation's defaults apply"],
  ['Ingress.networking.k8s.io', CLAIMS_A_HOST],
  ['Ingress.extensions', CLAIMS_A_HOST],
  ['Gateway.networking.istio.io', CLAIMS_A_HOST],
  ['HorizontalPodAutoscaler.autoscaling', FIXED_SIZE],
  ['PodDisruptionBudget.policy', "a preview must not hold up a node's maintenance"],
  ['PodSecurityPolicy.policy', "the namespace's Pod Security level applies"],
]);

/** By `Kind.group` or by group. These stay where the installation allows their kind. */
const NOT_NEEDED = new Map([
  ['monitoring.coreos.com', 'a preview is not monitored'],
  ['monitoring.googleapis.com', 'a preview is not monitored'],
  ['operator.victoriametrics.com', 'a preview is not monitored'],
  ['VerticalPodAutoscaler.autoscaling.k8s.io', 'a preview keeps the resources that it asks for'],
  ['ScaledObject.keda.sh', FIXED_SIZE],
  ['TriggerAuthentication.keda.sh', FIXED_SIZE],
  ['BackendConfig.cloud.google.com', CLAIMS_A_HOST],
  ['PriorityClass.scheduling.k8s.io', "a preview's pods take precedence over no others"],
  ['PersistentVolume', NEW_VOLUMES],
  ['StorageClass.storage.k8s.io', NEW_VOLUMES],
  ['MutatingWebhookConfiguration.admissionregistration.k8s.io', SEES_ALL],
  ['ValidatingWebhookConfiguration.admissionregistration.k8s.io', SEES_ALL],
]);

/** Of the monitoring groups, these run something, which may be the application itself. */
const RUNS_PODS = /^(Prometheus(Agent)?|Alertmanager|ThanosRuler|VM(Agent|Alert|Alertmanager|Cluster|Single|Auth))$/;

export function findOmissions(objects: KubeObject[], settings: AllowedKinds): Omissions {
  const omitted: Omissions = new Map();
  for (const object of objects) {
    const reason = reasonToOmit(object, settings);
    if (reason) omitted.set(object, reason);
  }
  const helpers: Omissions = new Map([...nodeAgentsIn(objects), ...webhookServersIn(objects, omitted)]);
  // Where nothing else would run, the helper is the application, and it is refused or fails by itself.
  const hasMore = objects.some((object) => isWorkload(object) && !isType(object, TYPES.job) && !helpers.has(object));
  if (!hasMore) {
    for (const [object, reason] of omitted) if (reason === SEES_ALL) omitted.delete(object);
    return omitted;
  }
  for (const service of objects.filter((object) => isType(object, TYPES.service))) {
    const selected = selectedBy(service, objects);
    if (selected.length && selected.every((workload) => helpers.has(workload))) omitted.set(service, 'so are its pods');
  }
  return new Map([...omitted, ...helpers]);
}

function reasonToOmit(object: KubeObject, { clusterKinds, customKinds }: AllowedKinds): string | undefined {
  const { kind } = object;
  const group = groupOf(object);
  const spec = (object.spec ?? {}) as { gateways?: unknown; issuerRef?: { kind?: string }; acme?: unknown };
  if (ROUTERS.test(group) || (kind === 'VirtualService' && spec.gateways)) return CLAIMS_A_HOST;
  const isAllowed = clusterKinds.includes(kind) || customKinds.includes(kind);
  const asksPublicIssuer =
    kind === 'ClusterIssuer' ? !isAllowed : (spec.acme ?? spec.issuerRef?.kind === 'ClusterIssuer');
  if (group === 'cert-manager.io' && asksPublicIssuer)
    return "a preview never asks the cluster's issuers for the source's hosts";
  const type = group ? `${kind}.${group}` : kind;
  if (isAllowed || RUNS_PODS.test(kind)) return NEVER_HELD.get(type);
  return NEVER_HELD.get(type) ?? NOT_NEEDED.get(type) ?? NOT_NEEDED.get(group);
}

/** Such as a log shipper or an exporter of the node's metrics. */
function nodeAgentsIn(objects: KubeObject[]): [KubeObject, string][] {
  return objects.flatMap((object): [KubeObject, string][] => {
    const [demand] = isType(object, TYPES.daemonSet) ? demandsOnNode(podSpecOf(object)!) : [];
    return demand ? [[object, `it serves the node and not the application, as it ${demand.description}`]] : [];
  });
}

/** The workloads that answer only for webhooks that are left out. */
function webhookServersIn(objects: KubeObject[], omitted: Omissions): [KubeObject, string][] {
  const names = [...omitted]
    .filter(([, reason]) => reason === SEES_ALL)
    .flatMap(
      ([{ webhooks }]) =>
        (Array.isArray(webhooks) ? webhooks : []) as { clientConfig?: { service?: { name?: string } } }[],
    )
    .map((webhook) => webhook?.clientConfig?.service?.name);
  const services = objects.filter((object) => isType(object, TYPES.service));
  const [hooked, others] = [true, false].map((isHooked) =>
    services
      .filter(({ metadata }) => names.includes(metadata.name) === isHooked)
      .flatMap((one) => selectedBy(one, objects)),
  ) as [KubeObject[], KubeObject[]];
  return hooked
    .filter((workload) => isScalable(workload) && !others.includes(workload))
    .map((workload) => [workload, 'it only answers for an admission webhook']);
}

/** Removes the remaining objects' references to classes that are left out. */
export function dropOmittedClasses(objects: KubeObject[], omitted: Omissions, note: Note): void {
  const ofKind = (kind: string): KubeObject[] => [...omitted.keys()].filter((object) => object.kind === kind);
  const priorities = ofKind('PriorityClass').map(({ metadata }) => metadata.name);
  const storageClasses = [
    ...ofKind('StorageClass').map(({ metadata }) => metadata.name),
    ...ofKind('PersistentVolume').map(
      ({ spec }) => (spec as { storageClassName?: string } | undefined)?.storageClassName,
    ),
    // An empty name asks for a volume that someone has made beforehand.
    '',
  ];
  for (const object of objects) {
    const pod = podSpecOf(object);
    if (pod?.priorityClassName && priorities.includes(pod.priorityClassName)) delete pod.priorityClassName;
    for (const claim of claimSpecsOf(object)) {
      if (claim.storageClassName === undefined || !storageClasses.includes(claim.storageClassName)) continue;
      delete claim.storageClassName;
      note(object, "gets a volume of the cluster's own class");
    }
  }
}

function claimSpecsOf(object: KubeObject): V1PersistentVolumeClaimSpec[] {
  const templates = isType(object, TYPES.statefulSet) ? (object.spec as V1StatefulSetSpec).volumeClaimTemplates : [];
  const claims = isType(object, TYPES.volumeClaim) ? [object] : (templates ?? []);
  return claims.flatMap(({ spec }) => (spec ? [spec] : []));
}

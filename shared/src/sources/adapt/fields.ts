import type {
  V1Container,
  V1NetworkPolicySpec,
  V1PersistentVolumeClaimSpec,
  V1PodSpec,
  V1Role,
  V1ServiceSpec,
} from '@kubernetes/client-node';
import type { KubeObject, Raw } from '../../kube/object.ts';
import { unsafeRight } from '../../kube/rbac.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import type { PlannedObject } from '../../config/context.ts';
import { containersOf, templateOf } from '../../kube/workloads.ts';
import { demandsOnNode, SHARED_NODES } from '../pod-security.ts';
import type { Note, Report } from './report.ts';

/** What `kubectl get -o yaml` prints beside what was declared. */
const OF_A_LIVE_OBJECT = [
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'selfLink',
  'managedFields',
  'ownerReferences',
  'generateName',
];
const OF_AN_OUTSIDE_SERVICE = [
  'externalIPs',
  'externalTrafficPolicy',
  'healthCheckNodePort',
  'allocateLoadBalancerNodePorts',
  'loadBalancerIP',
  'loadBalancerClass',
  'loadBalancerSourceRanges',
];

function remove(from: object | undefined, keys: string[] | RegExp): string[] {
  const found = Object.keys(from ?? {}).filter((key) => (Array.isArray(keys) ? keys.includes(key) : keys.test(key)));
  for (const key of found) delete (from as Record<string, unknown>)[key];
  return found;
}

/** Changes the fields of one object that would collide with another preview's, or reach outside this one. */
export function adaptFields(planned: PlannedObject, report: Report): void {
  const { object } = planned;
  const { note } = report;
  remove(object, ['status']);
  remove(object.metadata, OF_A_LIVE_OBJECT);
  remove(object.metadata.annotations, ['kubectl.kubernetes.io/last-applied-configuration']);
  if (remove(object.metadata, ['finalizers']).length)
    note(object, 'loses its finalizers, which could keep the environment from being removed');
  const template = templateOf(object);
  const reserved = [object.metadata, template?.metadata].flatMap((metadata) =>
    remove(metadata?.labels, /^slipway\.dev\//),
  );
  if (reserved.length) note(object, `loses the label ${reserved[0]}, which is Slipway's own`);

  if (template) adaptPod(planned, report);
  else if (isType(object, TYPES.service)) adaptService(object, note);
  else if (isType(object, TYPES.networkPolicy)) adaptPolicy(object, note);
  else if (isType(object, TYPES.role)) checkRole(planned, report);
  else if (isType(object, TYPES.secret)) adaptSecret(object);
  else if (
    isType(object, TYPES.volumeClaim) &&
    remove(object.spec as V1PersistentVolumeClaimSpec, ['volumeName', 'selector']).length
  ) {
    note(object, 'gets a new, empty volume in place of the one that it names');
  }
}

function adaptPod(planned: PlannedObject, report: Report): void {
  const pod = templateOf(planned.object)!.spec;
  for (const tuner of pod.initContainers?.filter(tunesNode) ?? []) {
    pod.initContainers = pod.initContainers!.filter((container) => container !== tuner);
    report.note(planned.object, `does not run ${tuner.name}, which changes the node's sysctls. The node's own apply`);
  }
  for (const { description, field } of demandsOnNode(pod))
    report.refuse(planned, `${description}. ${SHARED_NODES}`, { field });
  if (relaxSpreading(pod))
    report.note(planned.object, 'prefers to keep its pods on different nodes, but does not insist');
  if (rollAtOnce(planned.object)) report.note(planned.object, 'replaces all of its pods on an update');
  for (const container of containersOf(pod)) {
    for (const port of container.ports ?? []) {
      if (port.hostPort) report.note(planned.object, `does not take port ${port.hostPort} of its node`);
      remove(port, ['hostPort', 'hostIP']);
    }
    // The later one wins in a container, and server-side apply refuses a list that has both.
    const lastByName = new Map(container.env?.map(({ name }, index) => [name, index]));
    container.env &&= container.env.filter(({ name }, index) => lastByName.get(name) === index);
  }
}

function tunesNode({ name, command = [], args = [], securityContext }: V1Container): boolean {
  return securityContext?.privileged === true && /sysctl/.test(JSON.stringify([name, command, args]));
}

/** These settings wait for someone to go on by hand, and until then the old code runs. Returns whether there were any. */
function rollAtOnce({ spec }: KubeObject): boolean {
  const workload = spec as {
    paused?: boolean;
    updateStrategy?: { type?: string; rollingUpdate?: { partition?: number } };
  };
  const { paused, updateStrategy: { type, rollingUpdate } = {} } = workload;
  const partition = rollingUpdate?.partition;
  if (paused) delete workload.paused;
  if (type === 'OnDelete') workload.updateStrategy = { type: 'RollingUpdate' };
  if (partition) rollingUpdate.partition = 0;
  return Boolean(paused) || type === 'OnDelete' || Boolean(partition);
}

/** A cluster for previews may have one node. Returns whether anything changed. */
function relaxSpreading({ affinity, topologySpreadConstraints = [] }: V1PodSpec): boolean {
  const strict = topologySpreadConstraints.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule');
  for (const constraint of strict) {
    constraint.whenUnsatisfiable = 'ScheduleAnyway';
    delete constraint.minDomains;
  }
  const rules = affinity?.podAntiAffinity ?? {};
  const required = rules.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  delete rules.requiredDuringSchedulingIgnoredDuringExecution;
  for (const podAffinityTerm of required)
    (rules.preferredDuringSchedulingIgnoredDuringExecution ??= []).push({ weight: 100, podAffinityTerm });
  return strict.length + required.length > 0;
}

function adaptService(service: KubeObject, note: Note): void {
  const spec = service.spec as V1ServiceSpec;
  const isOutside = spec.type === 'NodePort' || spec.type === 'LoadBalancer';
  if (isOutside || spec.externalIPs?.length) {
    note(
      service,
      `is internal, ${isOutside ? `not a ${spec.type}` : 'without its externalIPs'}. To reach it from outside, name it under "expose"`,
    );
  }
  if (isOutside) spec.type = 'ClusterIP';
  remove(spec, OF_AN_OUTSIDE_SERVICE);
  for (const port of spec.ports ?? []) remove(port, ['nodePort']);
  if (spec.clusterIP && spec.clusterIP !== 'None')
    note(service, `gets an address of its own in place of ${spec.clusterIP}`);
  if (spec.clusterIP !== 'None') remove(spec, ['clusterIP', 'clusterIPs']);
  if (remove(service.metadata.annotations, /^external-dns\./).length) note(service, 'publishes no DNS name');
}

/** Policies add up, so one that admits callers would open the namespace to them. */
function adaptPolicy(policy: KubeObject, note: Note): void {
  const spec = policy.spec as V1NetworkPolicySpec | undefined;
  if (spec?.ingress?.length)
    note(policy, 'loses its ingress rules: the environment admits its own pods, and others only on exposed ports');
  remove(spec, ['ingress']);
}

function checkRole(planned: PlannedObject, report: Report): void {
  const right = unsafeRight((planned.object as Raw<V1Role>).rules ?? []);
  if (right) report.refuse(planned, `grants ${right}, which could lift the namespace's guards`);
}

/** A key that is dropped from `stringData` would stay in the cluster. */
function adaptSecret(secret: KubeObject): void {
  const plain = Object.entries((secret.stringData ?? {}) as Record<string, string>);
  const encoded = Object.entries((secret.data ?? {}) as Record<string, string>).map(([key, value]) => [
    key,
    value.replace(/\s/g, ''),
  ]);
  secret.data = Object.fromEntries([
    ...encoded,
    ...plain.map(([key, value]) => [key, Buffer.from(value).toString('base64')]),
  ]);
  remove(secret, ['stringData']);
}

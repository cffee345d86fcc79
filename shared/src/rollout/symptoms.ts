import type { V1Container, V1ContainerStatus } from '@kubernetes/client-node';
import type { Cause, ClusterEvent } from '../model/environment.ts';
import type { KubeObject } from '../kube/object.ts';
import { ANNOTATION } from '../kube/labels.ts';
import { containersOf } from '../kube/workloads.ts';
import { blockage, lastExit, type Pod, readySince, statusesOf, timeOf, unschedulable } from '../kube/pods.ts';
import { jobCondition } from './workload-state.ts';

/** A sign that a workload won't become ready. */
export interface Symptom {
  cause: Cause;
  summary: string;
  advice?: string;
  /** How long it may last before the rollout gives up, for what can heal. */
  patience: number;
  pod?: Pod;
  container?: V1ContainerStatus;
  /** For a container that will be started again: how often it has ended, and the times of its last run. */
  crash?: { count: number; startedAt: number; finishedAt: number };
}

/** What a registry, or the way to it, says when it is busy or drops a connection. */
const PASSING_PULL_ERROR =
  /timeout|timed out|deadline|toomanyrequests|too many requests|QPS|\b(429|5\d\d) [A-Z]|(status|code):? (429|5\d\d)\b|\bEOF\b|connection (reset|closed)|closed (network |idle )?connection|connect: connection refused|broken pipe|GOAWAY|stream error|temporary failure/i;
const TIMES = ['', '', ', twice', ', three times'];

export function symptomOf(workload: KubeObject, pods: Pod[], warnings: ClusterEvent[]): Symptom | undefined {
  const newestFirst = pods.toSorted(
    (a, b) => timeOf(b.metadata.creationTimestamp) - timeOf(a.metadata.creationTimestamp),
  );
  const symptoms = newestFirst
    .filter((pod) => !readySince(pod) && pod.status?.phase !== 'Succeeded')
    .flatMap((pod) => podSymptom(workload, pod, pods, warnings) ?? []);
  const [worst] = symptoms.toSorted((a, b) => a.patience - b.patience);
  const failed = jobCondition(workload, 'Failed');
  if (failed)
    return {
      cause: 'job',
      summary: `The job ${workload.metadata.name} failed: ${failed.message}.`,
      ...worst,
      patience: 0,
      crash: undefined,
    };
  return worst ?? creationSymptom(workload, pods, warnings);
}

/** The controller can't create the pods at all. */
function creationSymptom(workload: KubeObject, pods: Pod[], warnings: ClusterEvent[]): Symptom | undefined {
  const { name } = workload.metadata;
  const isOurs = (object: string): boolean =>
    workload.kind === 'Deployment'
      ? object.replace(/-\w+$/, '') === `ReplicaSet/${name}`
      : object === `${workload.kind}/${name}`;
  const event = warnings.findLast(
    ({ reason, object, message }) =>
      reason === 'FailedCreate' && isOurs(object) && !message.includes('status unknown for quota'),
  );
  if (!event || pods.length >= ((workload.spec as { replicas?: number }).replicas ?? 1)) return undefined;
  const message = event.message.replace(/^.*is forbidden: /, '');
  if (message.includes('exceeded quota')) {
    return {
      cause: 'quota',
      summary: `${name} does not fit the environment's quota: ${message}`,
      advice: 'Lower its requests or replicas. An update needs room for the old and the new pod.',
      patience: 5_000,
    };
  }
  return {
    cause: 'rejected',
    summary: `The cluster refuses the pods of ${name}: ${message}`,
    patience: /PodSecurity|is invalid/.test(message) ? 0 : 10_000,
  };
}

function podSymptom(workload: KubeObject, pod: Pod, siblings: Pod[], warnings: ClusterEvent[]): Symptom | undefined {
  const { name } = workload.metadata;
  const reason = unschedulable(pod);
  if (reason) {
    // Only a volume that is still being provisioned is named in this spelling, and that takes as long as it takes.
    const isProvisioning = /PersistentVolumeClaim/.test(reason);
    return {
      cause: 'unschedulable',
      summary: `${name} is unschedulable: ${reason.replace(/ (preemption:|no new claims).*/s, '')}`,
      advice: isProvisioning
        ? undefined
        : 'If the cluster adds nodes on demand, say so with `slipway install --autoscaled`.',
      pod,
      patience: isProvisioning ? Infinity : 25_000,
    };
  }
  const symptoms = statusesOf(pod).flatMap((container) => {
    const symptom = containerSymptom(workload, pod, container, siblings);
    return symptom ? [{ ...symptom, pod, container }] : [];
  });
  if (symptoms.length) return symptoms.toSorted((a, b) => a.patience - b.patience)[0];
  if (pod.status?.phase === 'Failed')
    return {
      cause: 'crash',
      summary: `${name} was stopped: ${pod.status.message ?? pod.status.reason}`,
      pod,
      patience: workload.kind === 'Pod' ? 0 : Infinity,
    };
  const mount = warnings.findLast(
    ({ reason, object, message }) =>
      reason === 'FailedMount' && object === `Pod/${pod.metadata.name}` && /not found|non-existent/.test(message),
  );
  return mount && { cause: 'config', summary: `${name} can't mount a volume: ${mount.message}`, pod, patience: 15_000 };
}

function containerSymptom(
  workload: KubeObject,
  pod: Pod,
  status: V1ContainerStatus,
  siblings: Pod[],
): Symptom | undefined {
  const container = containersOf(pod.spec!).find(({ name }) => name === status.name)!;
  const isMain = container === pod.spec!.containers[0];
  const who = isMain ? workload.metadata.name : `${workload.metadata.name} (container ${status.name})`;
  const [reason, message = ''] = [blockage(status), status.state?.waiting?.message];

  if (reason && /Image|Registry/.test(reason)) {
    const advice =
      'Check that the image was pushed before this step, that it exists for the platform of the nodes, and that "registries" has credentials for it.';
    // An image's name may hold any word. Before Kubernetes 1.32 the message of a back-off leaves out the cause.
    const cause = message.replace(/\\?"[^"]*"/g, '').replaceAll(container.image!, '');
    const mayHeal = PASSING_PULL_ERROR.test(cause) || (reason === 'ImagePullBackOff' && !message.includes(': '));
    return {
      cause: 'image',
      summary: `${who} can't pull the image ${container.image}: ${message.replace(/^.*?(ErrImagePull|desc =):? /, '')}`,
      advice,
      patience: mayHeal ? 90_000 : 0,
    };
  }
  if (reason?.startsWith('CreateContainer'))
    return {
      cause: 'config',
      summary: `${who} can't start: ${message}`,
      patience: /runAsNonRoot|no command/.test(message) ? 0 : 15_000,
    };

  const exit = lastExit(status);
  if (!exit) return status.state?.running && !status.ready ? notReady(workload, who, container, status) : undefined;
  const limit = container.resources?.limits?.memory;
  // The runtime can miss the kernel's word of it, and report only the SIGKILL, which nothing else here would send.
  const isKilledAtLimit = exit.exitCode === 137 && limit && !container.livenessProbe && !container.startupProbe;
  if (exit.reason === 'OOMKilled' || isKilledAtLimit) {
    return {
      cause: 'out-of-memory',
      summary: `${who} ${exit.reason === 'OOMKilled' ? '' : 'was killed, and most likely '}ran out of memory${limit ? ` at its limit of ${limit}` : ''}.`,
      advice: 'Raise "resources.limits.memory".',
      patience: 0,
    };
  }
  if (exit.reason === 'StartError' || exit.reason === 'ContainerCannotRun') {
    return {
      cause: 'crash',
      summary: `${who} can't start: ${exit.message?.replace(/^.*unable to start container process: /s, '')}`,
      advice: 'Check its "command".',
      patience: 0,
    };
  }
  const isInit = pod.spec!.initContainers?.includes(container);
  const restarts = container.restartPolicy === 'Always' || (pod.spec!.restartPolicy === 'Always' && !isInit);
  // A sidecar is stopped when its pod's work is over.
  if ((!exit.exitCode && !restarts) || (isInit && restarts && pod.status?.phase === 'Failed')) return undefined;
  const count =
    pod.spec!.restartPolicy === 'Never'
      ? siblings.filter((other) => other.status?.phase === 'Failed').length || 1
      : status.restartCount + 1;
  const isFinal = workload.kind === 'Pod' && pod.spec!.restartPolicy === 'Never';
  return {
    cause: workload.kind === 'Job' ? 'job' : 'crash',
    summary: `${workload.kind === 'Job' ? 'The job ' : ''}${who} exited with code ${exit.exitCode}${TIMES[count] ?? `, ${count} times`}.`,
    advice: exit.exitCode
      ? undefined
      : 'A service must keep running. For a task that ends, use "kind: job", or in a Compose file "x-slipway: { kind: job }".',
    patience: 0,
    crash: isFinal ? undefined : { count, startedAt: timeOf(exit.startedAt), finishedAt: timeOf(exit.finishedAt) },
  };
}

function notReady(
  workload: KubeObject,
  who: string,
  { readinessProbe: probe }: V1Container,
  status: V1ContainerStatus,
): Symptom | undefined {
  if (!probe) return undefined;
  const within = Number(workload.metadata.annotations?.[ANNOTATION.readyWithin]) || Infinity;
  const port = probe.tcpSocket?.port ?? probe.httpGet?.port ?? probe.grpc?.port;
  const what = probe.tcpSocket
    ? `never opened port ${port}`
    : probe.httpGet
      ? `never answered GET ${probe.httpGet.path} on port ${port} with a success`
      : 'never passed its readiness check';
  const listen = port ? `It must listen on 0.0.0.0:${port}, not only on localhost. ` : '';
  return {
    cause: 'not-ready',
    summary: `${who} is running but ${what}.`,
    advice: `${listen}If it only needs longer, raise ${within === Infinity ? 'the timeout' : '"ready.within" and the timeout'}.`,
    patience: within,
    container: status,
  };
}

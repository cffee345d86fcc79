// How an environment is doing after its rollout. It is judged from pods alone, so that following an environment takes
// one watch, and listing it one request.
import type { Cause, Diagnosis } from '../model/environment.ts';
import type { ExpectedWorkload, Health } from '../model/status.ts';
import { LABEL } from '../kube/labels.ts';
import type { KubeObject } from '../kube/object.ts';
import {
  blockage,
  describePod,
  isLeaving,
  lastExit,
  type Pod,
  readySince,
  statusesOf,
  timeOf,
  unschedulable,
} from '../kube/pods.ts';
import { containersOf, engineKindOf, isWorkload, replicasOf, templateHashOf } from '../kube/workloads.ts';

/**
 * Kubernetes calls a container with no readiness probe ready whenever it runs, which a crashing one does for a moment
 * after each restart. Such a container has recovered once it has stayed up for this long.
 */
export const STAYS_UP_FOR = 2_000;

/** The little that health needs of a pod. A portal keeps this for every pod of every environment. */
export interface PodSummary {
  workload?: string;
  template?: string;
  state: 'ready' | 'not-ready' | 'succeeded' | 'failed' | 'leaving';
  /** When a container that has no readiness probe last came back from a crash. */
  restartedAt?: number;
  /** What is wrong with it, or what was before that restart. It quotes nothing that the application wrote. */
  trouble?: { cause: Cause; words: string };
}

export function expectedWorkloads(objects: KubeObject[]): ExpectedWorkload[] {
  return objects.filter(isWorkload).map((workload) => ({
    name: workload.metadata.name,
    kind: engineKindOf(workload)!,
    template: templateHashOf(workload),
    replicas: replicasOf(workload),
  }));
}

export function summarisePod(pod: Pod): PodSummary {
  const state = stateOf(pod);
  const summary = { workload: pod.metadata.labels?.[LABEL.engine], template: templateHashOf(pod), state };
  if (state !== 'ready') return { ...summary, trouble: troubleOf(pod) };

  const unprobed = containersOf(pod.spec!).flatMap(({ name, readinessProbe }) => (readinessProbe ? [] : name));
  const restarts = statusesOf(pod)
    .filter(({ name, restartCount }) => restartCount > 0 && unprobed.includes(name))
    .map((container) => timeOf(container.state?.running?.startedAt));
  if (!restarts.length) return summary;
  return { ...summary, restartedAt: Math.max(...restarts), trouble: { cause: 'crash', words: 'has just restarted' } };
}

export function healthOf(workloads: ExpectedWorkload[], pods: PodSummary[], now = Date.now()): Health {
  const problems: Diagnosis[] = [];
  let isRolledOut = true;
  for (const workload of workloads) {
    const own = pods.filter((pod) => pod.workload === workload.name && pod.state !== 'leaving');
    const current = own.filter(({ template }) => !workload.template || template === workload.template);
    if (workload.kind === 'job') {
      isRolledOut &&= current.some(({ state }) => state === 'succeeded');
      continue;
    }
    isRolledOut &&= own.every((pod) => current.includes(pod) || pod.state === 'failed');
    const problem = problemOf(workload, current, now);
    if (problem) problems.push(problem);
  }
  // An engine that is merely not ready is often waiting for the one that crashed.
  return { problem: problems.find(({ cause }) => cause !== 'not-ready') ?? problems[0], isRolledOut };
}

/** Whether the pod has been up too briefly since a crash to be trusted. The node's clock may be ahead of ours. */
export function hasJustRestarted({ restartedAt }: PodSummary, now = Date.now()): boolean {
  return restartedAt !== undefined && Math.abs(now - restartedAt) < STAYS_UP_FOR;
}

function problemOf({ name, kind, replicas }: ExpectedWorkload, pods: PodSummary[], now: number): Diagnosis | undefined {
  const isWell = (pod: PodSummary): boolean =>
    (pod.state === 'ready' && !hasJustRestarted(pod, now)) || (pod.state === 'succeeded' && kind === 'pod');
  // An evicted pod stays on as a record after its controller has replaced it.
  const living = pods.filter(({ state }) => kind === 'pod' || (state !== 'failed' && state !== 'succeeded'));
  const wanted = replicas ?? living.length;
  const ready = living.filter(isWell).length;
  if (ready >= wanted) return undefined;
  const { cause, words } = living.find((pod) => !isWell(pod))?.trouble ?? {
    cause: 'not-ready',
    words: ready ? `has ${ready} of its ${wanted} pods` : 'has no pod',
  };
  return { cause, engine: name, summary: `${name} ${words}.`, events: [], logs: [] };
}

function stateOf(pod: Pod): PodSummary['state'] {
  if (isLeaving(pod)) return 'leaving';
  if (pod.status?.phase === 'Succeeded') return 'succeeded';
  if (pod.status?.phase === 'Failed') return 'failed';
  return readySince(pod) ? 'ready' : 'not-ready';
}

function troubleOf(pod: Pod): PodSummary['trouble'] {
  if (unschedulable(pod)) return { cause: 'unschedulable', words: `is ${describePod(pod)}` };
  const container = statusesOf(pod).find(({ ready }) => !ready);
  if (!container) return { cause: 'not-ready', words: 'is not ready' };
  const blockedBy = blockage(container);
  const exit = lastExit(container);
  if (blockedBy?.includes('Image')) return { cause: 'image', words: "can't pull its image" };
  if (exit) return { cause: exit.reason === 'OOMKilled' ? 'out-of-memory' : 'crash', words: describePod(pod) };
  if (blockedBy) return { cause: 'config', words: `can't start: ${blockedBy}` };
  const isProbed = container.started && pod.status?.phase === 'Running';
  return { cause: 'not-ready', words: isProbed ? 'is running but fails its readiness check' : 'is starting' };
}

import type {
  V1DaemonSetStatus,
  V1DeploymentStatus,
  V1JobCondition,
  V1JobStatus,
  V1StatefulSetStatus,
} from '@kubernetes/client-node';
import type { EngineState } from '../model/environment.ts';
import type { KubeObject } from '../kube/object.ts';
import { engineKindOf, replicasOf, templateHashOf } from '../kube/workloads.ts';
import { describePod, isLeaving, type Pod, readySince } from '../kube/pods.ts';

type ControllerStatus = Partial<V1DeploymentStatus & V1StatefulSetStatus & V1DaemonSetStatus>;

export interface Assessment {
  state: Exclude<EngineState, 'waiting' | 'failed'>;
  detail?: string;
  replicas: { ready: number; wanted: number };
  /** The pods of the workload's present template. */
  current: Pod[];
}

export function jobCondition(job: KubeObject, type: 'Complete' | 'Failed'): V1JobCondition | undefined {
  const types = type === 'Complete' ? ['Complete', 'SuccessCriteriaMet'] : ['Failed', 'FailureTarget'];
  return (job.status as V1JobStatus | undefined)?.conditions?.find(
    (condition) => types.includes(condition.type) && condition.status === 'True',
  );
}

/**
 * How a workload is doing, judged by its pods: they know a second or so before its controller, whose writes are
 * rate-limited, says so.
 */
export function assess(workload: KubeObject, pods: Pod[]): Assessment {
  const staying = pods.filter((pod) => !isLeaving(pod));
  const isControlled = engineKindOf(workload) === 'service' || engineKindOf(workload) === 'stateful';
  // An evicted pod stays on as a record, and has been replaced.
  const living = staying.filter(
    ({ status }) => !isControlled || (status?.phase !== 'Failed' && status?.phase !== 'Succeeded'),
  );
  const current = living.filter((pod) => templateHashOf(pod) === templateHashOf(workload));
  const status = (workload.status ?? {}) as ControllerStatus;
  const wanted = workload.kind === 'DaemonSet' ? (status.desiredNumberScheduled ?? 1) : replicasOf(workload);
  const replicas = { ready: current.filter(readySince).length, wanted };
  const is = (state: Assessment['state'], detail?: string): Assessment => ({ state, detail, replicas, current });

  const succeeded = current.filter((pod) => pod.status?.phase === 'Succeeded').length;
  if (workload.kind === 'Job') {
    const { completions = 1 } = workload.spec as { completions?: number };
    if (jobCondition(workload, 'Complete') || succeeded >= completions) return is('completed');
  } else if (workload.kind === 'Pod' && succeeded) return is('completed');
  else if (workload.kind === 'DaemonSet' && !status.observedGeneration) return is('starting');
  else if (!wanted) return is('sleeping');
  else if (replicas.ready >= wanted)
    return living.length > current.length ? is('starting', 'replacing the old version') : is('ready');

  const slowest = current.find((pod) => !readySince(pod));
  const detail = slowest ? describePod(slowest) : current.length ? 'running' : undefined;
  return is('starting', detail === 'starting' ? undefined : detail);
}

/** Whether the controller has caught up with the workload's latest spec. */
export function isReconciled(workload: KubeObject): boolean {
  if (workload.kind !== 'Deployment' && workload.kind !== 'StatefulSet') return true;
  const { observedGeneration = 0, updatedReplicas = 0, replicas = 0 } = (workload.status ?? {}) as ControllerStatus;
  return (
    observedGeneration >= (workload.metadata.generation ?? 0) &&
    updatedReplicas === replicasOf(workload) &&
    replicas === updatedReplicas
  );
}

import { listOwned } from '../rollout/prune.ts';
import type {
  ClusterEvent,
  Diagnosis,
  EngineState,
  EngineStatus,
  EngineSummary,
  Environment,
  EnvironmentDetail,
  EnvironmentRef,
} from '../model/environment.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import type { KubeObject } from '../kube/object.ts';
import { LABEL } from '../kube/labels.ts';
import { diagnose } from '../rollout/diagnose.ts';
import { listEvents } from '../kube/events.ts';
import { isLeaving, listPods, type Pod, statusesOf } from '../kube/pods.ts';
import { type Symptom, symptomOf } from '../rollout/symptoms.ts';
import { assess } from '../rollout/workload-state.ts';
import { containersOf, isWorkload, podSpecOf } from '../kube/workloads.ts';
import { namespaceOf, openEnvironment } from '../state/open.ts';
import { recordOf } from '../state/record.ts';
import { shortenDiagnosis } from '../model/masker.ts';

interface Finding {
  engine: EngineStatus;
  workload?: KubeObject;
  symptom?: Symptom;
}

/** An environment with the live state of its engines. One that was ready and has since broken is `degraded`. */
export async function status(cluster: Cluster, ref: EnvironmentRef): Promise<EnvironmentDetail> {
  const { client } = cluster;
  const [{ environment, target, namespace, state }, pods] = await Promise.all([
    openEnvironment(cluster, ref),
    listPods(client, namespaceOf(cluster, ref)),
  ]);
  const [workloads = [], counters] = await Promise.all([
    listOwned(client, target, recordOf(namespace).types.filter(isWorkload), false).catch(ignoring(403)),
    environment.chains.length
      ? (await import('../chains/counters.ts')).readChainCounters(client, target.namespace, pods)
      : [],
  ]);
  const findings = environment.engines.map((engine) => examine(engine, environment, workloads, pods));
  const detail = { ...environment, engines: findings.map(({ engine }) => engine), timeline: state.timeline, counters };
  const isServing = environment.status === 'ready' || environment.status === 'rolled-back';
  if (!isServing || detail.engines.every((engine) => ['ready', 'completed', 'sleeping'].includes(engine.state)))
    return detail;
  const diagnosis = await explain(client, findings);
  return {
    ...detail,
    status: 'degraded',
    diagnosis: diagnosis ? shortenDiagnosis(diagnosis, cluster.masker) : environment.diagnosis,
  };
}

/** The namespace's events, oldest first. */
export async function events(cluster: Cluster, ref: EnvironmentRef): Promise<ClusterEvent[]> {
  const [, all = []] = await Promise.all([
    openEnvironment(cluster, ref),
    listEvents(cluster.client, namespaceOf(cluster, ref)).catch(ignoring(403)),
  ]);
  return all;
}

function examine(summary: EngineSummary, environment: Environment, workloads: KubeObject[], all: Pod[]): Finding {
  const workload = workloads.find(({ metadata }) => metadata.name === summary.name);
  if (!workload)
    return {
      engine: {
        ...summary,
        state: stateWithout(summary, environment),
        replicas: { ready: 0, wanted: 0 },
        restarts: 0,
        containers: [],
      },
    };
  const pods = all.filter((pod) => pod.metadata.labels?.[LABEL.engine] === summary.name && !isLeaving(pod));
  const { state, detail, replicas, current } = assess(workload, pods);
  const symptom = state === 'starting' ? symptomOf(workload, current, []) : undefined;
  const isFailed =
    symptom &&
    (!symptom.patience || (environment.diagnosis?.engine === summary.name && environment.status === 'failed'));
  const restarts = pods.flatMap(statusesOf).reduce((total, { restartCount }) => total + restartCount, 0);
  const containers = containersOf(podSpecOf(workload)!).map(({ name }) => name);
  return {
    engine: { ...summary, state: isFailed ? 'failed' : state, detail, replicas, restarts, containers },
    workload,
    symptom,
  };
}

/** A rollback leaves out the jobs that have had their run, and `sleep` deletes what it can't scale. */
function stateWithout({ kind }: EngineSummary, environment: Environment): EngineState {
  if (environment.status === 'deploying' || environment.status === 'failed') return 'waiting';
  if (kind === 'job') return 'completed';
  return environment.status === 'sleeping' ? 'sleeping' : 'waiting';
}

async function explain(client: KubeClient, findings: Finding[]): Promise<Diagnosis | undefined> {
  const sick =
    findings.find(({ engine }) => engine.state === 'failed') ??
    findings.find(({ symptom }) => symptom?.cause === 'unschedulable');
  return sick && diagnose(client, sick.workload!, sick.symptom!);
}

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
import { isLeaving, listPods, type Pod, readySince, statusesOf } from '../kube/pods.ts';
import { symptomOf } from '../rollout/symptoms.ts';
import { assess } from '../rollout/workload-state.ts';
import { containersOf, isWorkload, podSpecOf } from '../kube/workloads.ts';
import { namespaceOf, openEnvironment } from '../state/open.ts';
import { describeStored } from '../state/record.ts';
import { claimMountsOf } from '../plan/data/mounts.ts';
import { readChainCounters } from '../chains/counters.ts';
import { recordedFailures } from '../model/status.ts';
import { healthOf, summarisePod } from '../rollout/health.ts';
import { shortenDiagnosis } from '../model/masker.ts';

/** An environment with the live state of its engines, and the evidence for whatever is wrong with it now. */
export async function status(cluster: Cluster, ref: EnvironmentRef): Promise<EnvironmentDetail> {
  const { client } = cluster;
  const [opened, pods] = await Promise.all([
    openEnvironment(cluster, ref),
    listPods(client, namespaceOf(cluster, ref)),
  ]);
  const { target, record, state } = opened;
  const health = healthOf(record.workloads, pods.map(summarisePod));
  const environment = describeStored(opened, health);
  const [workloads = [], counters] = await Promise.all([
    listOwned(client, target, record.types.filter(isWorkload), false).catch(ignoring(403)),
    environment.chains.length ? readChainCounters(client, target.namespace, pods) : [],
  ]);
  const failures = recordedFailures(record.lifecycle);
  const engines = environment.engines.map((engine) => {
    const workload = workloads.find(({ metadata }) => metadata.name === engine.name);
    return workload ? liveStatusOf(engine, environment, workload, pods) : absentStatusOf(engine, environment, failures);
  });
  const { variables = [] } = state.failed ?? state.good ?? {};
  const detail = { ...environment, engines, timeline: state.timeline, counters, variables };
  if (environment.status !== 'degraded' || !health.problem) return detail;
  const diagnosis = await withEvidence(client, health.problem, workloads, pods);
  return { ...detail, diagnosis: shortenDiagnosis(diagnosis, cluster.masker) };
}

/** The namespace's events, oldest first. */
export async function events(cluster: Cluster, ref: EnvironmentRef): Promise<ClusterEvent[]> {
  const [, all = []] = await Promise.all([
    openEnvironment(cluster, ref),
    listEvents(cluster.client, namespaceOf(cluster, ref)).catch(ignoring(403)),
  ]);
  return all;
}

function liveStatusOf(engine: EngineSummary, environment: Environment, workload: KubeObject, all: Pod[]): EngineStatus {
  const pods = podsOf(workload, all);
  const { state, detail, replicas, current } = assess(workload, pods);
  const symptom = state === 'starting' ? symptomOf(workload, current, []) : undefined;
  const isBlamed = environment.diagnosis?.engine === engine.name && ['failed', 'degraded'].includes(environment.status);
  const isFailed = symptom && (!symptom.patience || isBlamed);
  return {
    ...engine,
    state: isFailed ? 'failed' : state,
    detail,
    replicas,
    restarts: pods.flatMap(statusesOf).reduce((total, { restartCount }) => total + restartCount, 0),
    containers: containersOf(podSpecOf(workload)!).map(({ name }) => name),
    hasVolumes: claimMountsOf([workload]).length > 0,
  };
}

/** An engine with no workload. A rollback deletes a job that failed, and `sleep` deletes what it can't scale. */
function absentStatusOf(engine: EngineSummary, { status }: Environment, failures: Diagnosis[]): EngineStatus {
  const failure = engine.kind === 'job' ? failures.find((one) => one.engine === engine.name) : undefined;
  let state: EngineState = 'waiting';
  if (failure) state = 'failed';
  else if (engine.kind === 'job' && status !== 'deploying' && status !== 'failed') state = 'completed';
  else if (status === 'sleeping') state = 'sleeping';
  return { ...engine, state, detail: failure?.summary, replicas: { ready: 0, wanted: 0 }, restarts: 0, containers: [] };
}

/** Adds the log lines, events and advice to the short cause that `list` gives. */
async function withEvidence(
  client: KubeClient,
  problem: Diagnosis,
  workloads: KubeObject[],
  all: Pod[],
): Promise<Diagnosis> {
  const workload = workloads.find(({ metadata }) => metadata.name === problem.engine);
  if (!workload) return problem;
  const { current } = assess(workload, podsOf(workload, all));
  const symptom = symptomOf(workload, current, []);
  // A rollout's words for a check that has never passed don't fit one that passed and now fails.
  if (symptom && symptom.cause !== 'not-ready') return diagnose(client, workload, symptom);
  const { cause, summary } = problem;
  const pod = symptom?.pod ?? current.find((one) => !readySince(one)) ?? current[0];
  const container = symptom?.container ?? pod?.status?.containerStatuses?.[0];
  return diagnose(client, workload, { cause, summary, patience: 0, pod, container });
}

function podsOf({ metadata }: KubeObject, pods: Pod[]): Pod[] {
  return pods.filter((pod) => pod.metadata.labels?.[LABEL.engine] === metadata.name && !isLeaving(pod));
}

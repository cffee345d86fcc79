import type { Cluster } from '../kube/cluster.ts';
import type { KubeObject } from '../kube/object.ts';
import type { Endpoint } from '../model/environment.ts';
import { inBackground } from '../model/promises.ts';
import { checkEndpoints } from './endpoints/check.ts';
import { releasePorts } from '../routing/ports.ts';
import type { LockedEnvironment } from '../state/locked-environment.ts';
import type { StoredState } from '../state/stored.ts';
import { type Changes, decideDeploy, type DeployDecision, type DeployRequest } from './decision.ts';
import { prepareData } from './prepare-data.ts';
import { listOwned, prune } from './prune.ts';
import { rollOut, type RolloutOptions } from './rollout.ts';
import type { Timeline } from '../model/timeline.ts';

export interface DeployOptions extends DeployRequest, Pick<RolloutOptions, 'jobsAreDone' | 'informer'> {
  timeline: Timeline;
  askedAt?: number;
}

/** A deploy that has begun. The promises are requests that run beside the rollout. */
export interface Deploy extends DeployOptions {
  cluster: Cluster;
  locked: LockedEnvironment;
  decision: DeployDecision;
  /** The stored state as the deploy found it. */
  stateBefore: StoredState;
  recordSaved: Promise<void>;
  stateSaved: Promise<void>;
  pruneCandidates: Promise<KubeObject[]>;
}

/** Decides what the deploy does, and puts on record that it has begun. */
export function beginDeploy(cluster: Cluster, locked: LockedEnvironment, options: DeployOptions): Deploy {
  const decision = decideDeploy(locked, options, { id: locked.runId, now: new Date().toISOString() });
  return {
    ...options,
    cluster,
    locked,
    decision,
    stateBefore: locked.state,
    recordSaved: inBackground(locked.saveRecord(decision.before.record)),
    stateSaved: inBackground(locked.saveState(decision.before.state)),
    pruneCandidates: inBackground(listOwned(cluster.client, locked.target, decision.typesToPrune)),
  };
}

/** Applies the revision and waits until it serves. Returns its endpoints, as they were found. */
export async function rollOutDeploy(deploy: Deploy): Promise<Record<string, Endpoint>> {
  const { cluster, locked, decision, revision, timeline } = deploy;
  const { settings, target } = locked;
  const onProgress = timeline.report;
  if (decision.hasNewTypes) await deploy.recordSaved;
  const { rerun, hasDeleted } = await prepareData(deploy);

  await rollOut(cluster.client, revision, {
    namespace: locked.namespace,
    unchanged: new Set(decision.unchanged),
    groundwork: decision.isNoOp ? undefined : deploy.stateSaved,
    isEmpty: locked.isEmpty,
    settings,
    previous: locked.state.good,
    informer: hasDeleted ? undefined : deploy.informer,
    jobsAreDone: deploy.jobsAreDone,
    restart: deploy.restart,
    rerun,
    dueJobs: locked.state.dueJobs,
    copiedJobs: locked.state.copiedJobs,
    onProgress,
  });
  return checkEndpoints(cluster, settings, target, revision.summary.endpoints, { onProgress, gate: revision.gate });
}

/** Makes the revision the environment's good one, and takes away what it no longer has. */
export async function recordDeploy(deploy: Deploy, endpoints: Record<string, Endpoint>): Promise<Changes> {
  const { cluster, locked, decision, revision, timeline } = deploy;
  const { created, updated, after } = decision;
  timeline.add('Ready');
  const history = decision.isNoOp ? {} : { timeline: timeline.entries };
  const stateSaved = inBackground(locked.saveState({ ...after.state, ...history }));

  // Until the state is saved, a rollback would need the files and ports that go now.
  if (decision.typesToPrune.length || decision.mayHoldOldPorts) await stateSaved;
  const removed = await prune(cluster.client, await deploy.pruneCandidates, revision);
  if (decision.mayHoldOldPorts) await releasePorts(cluster, locked.settings, locked.target, revision.claims);

  await Promise.all([deploy.recordSaved, stateSaved, locked.saveRecord({ ...after.record, endpoints })]);
  return { created, updated, removed };
}

export async function completeDeploy(deploy: Deploy): Promise<Changes> {
  return recordDeploy(deploy, await rollOutDeploy(deploy));
}

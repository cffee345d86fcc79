import { retainClaims } from '../rollout/claims.ts';
import { listOwned } from '../rollout/prune.ts';
import type { Environment, EnvironmentRef } from '../model/environment.ts';
import { STOPPED_FOR } from '../model/snapshot.ts';
import { ConflictError, RolloutError } from '../model/errors.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Cluster } from '../kube/cluster.ts';
import { withCleanupDeadline } from '../kube/deadline.ts';
import { type KubeObject, refOf } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import type { Revision } from '../plan/draft.ts';
import { engineKindOf, isScalable, isWorkload } from '../kube/workloads.ts';
import { checkEngine } from '../state/open.ts';
import type { LockedEnvironment } from '../state/locked-environment.ts';
import { withLock } from './lock.ts';
import { Timeline } from '../model/timeline.ts';
import { describeWithHealth } from './list.ts';
import { afterWrites, diagnosisOf } from './recover.ts';
import type { Operation } from './requests.ts';
import { beginDeploy, completeDeploy, type DeployOptions } from '../rollout/deploy.ts';

/** Stops every pod. Volumes, secrets, URLs and ports stay. */
export function sleep(cluster: Cluster, ref: EnvironmentRef, operation: Operation = {}): Promise<Environment> {
  return withLock(cluster, ref, operation, putToSleep);
}

export async function putToSleep(locked: LockedEnvironment): Promise<Environment> {
  const { client } = locked.cluster;
  revisionOf(locked);
  const types = locked.record.types.filter(
    (type) => isType(type, TYPES.cronJob) || (isWorkload(type) && engineKindOf(type) !== 'job'),
  );
  const [workloads] = await Promise.all([
    listOwned(client, locked.target, types),
    locked.saveEvent({ type: 'slept' }, { isStoppedWhole: true }),
    retainClaims(client, [locked.state.good, locked.state.failed]),
  ]);
  await Promise.all(workloads.map((workload) => stop(client, workload)));
  return locked.environment;
}

function stop(client: KubeClient, workload: KubeObject): Promise<unknown> {
  const ref = refOf(workload);
  // Without the mark, the server of an abandoned snapshot does not start it again.
  if (isScalable(workload))
    return client.patch(ref, { metadata: { annotations: { [STOPPED_FOR]: null } }, spec: { replicas: 0 } });
  return isType(workload, TYPES.cronJob) ? client.patch(ref, { spec: { suspend: true } }) : client.delete(ref);
}

/** Starts the engines again, and returns when they serve. Jobs that have run don't run again. */
export function wake(cluster: Cluster, ref: EnvironmentRef, operation: Operation = {}): Promise<Environment> {
  return withLock(cluster, ref, operation, (locked) => resume(locked, operation, `Waking ${locked.target.name}`));
}

/** Gives one engine new pods, or runs a job again. */
export function restart(
  cluster: Cluster,
  ref: EnvironmentRef,
  engine: string,
  operation: Operation = {},
): Promise<Environment> {
  return withLock(cluster, ref, operation, (locked) => {
    checkEngine(locked.environment, engine);
    if (locked.record.lifecycle.isAsleep) throw new ConflictError(`${locked.target.name} is asleep. Wake it first.`);
    return resume(locked, operation, `Restarting ${engine}`, { restart: engine });
  });
}

/** Deploys the stored revision again. */
export async function resume(
  locked: LockedEnvironment,
  { onProgress }: Operation,
  message: string,
  {
    revision = revisionOf(locked),
    restart,
    reset,
  }: Partial<Pick<DeployOptions, 'revision' | 'restart' | 'reset'>> = {},
): Promise<Environment> {
  const timeline = new Timeline(onProgress);
  // A run that was killed stored no revision, so the one before it comes back.
  const { hash } = revisionOf(locked);
  const isRollback = (locked.record.attempted?.hash ?? hash) !== hash;
  const events = {
    start: { type: 'resume-started', isRollback },
    success: { type: 'resumed', restarted: restart },
  } as const;
  try {
    const deploy = beginDeploy(locked.cluster, locked, {
      revision,
      timeline,
      restart,
      reset,
      jobsAreDone: !locked.state.failed,
      events,
    });
    timeline.report({ type: 'accepted', environment: locked.environment });
    timeline.report({ type: 'phase', message });
    await completeDeploy(deploy);
    // A job that failed earlier may have run again and succeeded, which only its pod shows.
    return locked.record.lifecycle.failedJob ? await describeWithHealth(locked.cluster, locked) : locked.environment;
  } catch (error) {
    locked.lock.lost.throwIfAborted();
    const diagnosis = diagnosisOf(error, locked.cluster);
    timeline.addFailure(diagnosis);
    const aftermath = await afterWrites(locked, [
      locked.saveState({ timeline: timeline.entries }),
      locked.saveEvent({ type: 'resume-failed', diagnosis }),
    ]);
    // The record doesn't hold the failure: from here on the pods say whether the environment serves.
    const environment = await withCleanupDeadline(locked.cluster, '5s', (cluster) =>
      describeWithHealth(cluster, locked),
    ).catch(() => undefined);
    throw new RolloutError(diagnosis, { ...aftermath, environment });
  }
}

export function revisionOf({ state, record, target }: LockedEnvironment): Revision {
  const revision = state.failed ?? state.good;
  // A deploy writes its state and its record at the same time, so a killed run may have written only the record.
  const isBehind = record.lifecycle.lastDeploy.outcome === 'succeeded' && record.revision !== revision?.hash;
  if (!revision || isBehind)
    throw new ConflictError(`The last deploy of ${target.name} did not finish. Deploy it again first.`);
  return revision;
}

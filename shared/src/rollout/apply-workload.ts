import { type KubeObject, keyOf, refOf } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import type { Traffic } from './traffic/traffic.ts';
import { isStuck, makerOf, type Pod } from '../kube/pods.ts';
import type { Readiness } from './readiness.ts';
import type { Informer } from './informer.ts';
import { assess, jobCondition } from './workload-state.ts';
import { isScalable, replicasOf, templateHashOf } from '../kube/workloads.ts';
import type { Namespace } from '../state/record.ts';
import { claimsOfPod } from './claims.ts';
import type { EmptyStores } from './empty-stores.ts';
import { ANNOTATION, LABEL } from '../kube/labels.ts';
import { claimMountsOf } from '../plan/data/mounts.ts';
import { applyObject, replaceObject, retire } from './apply.ts';
import type { Write } from './writes.ts';

export interface WorkloadOptions {
  namespace: Namespace;
  /** Going back to an earlier revision, whose jobs have had their run. */
  jobsAreDone?: boolean;
  /** An engine to start afresh even if it is well. */
  restart?: string;
  /** Jobs to run even if they have run, because their data was reset. */
  rerun?: string[];
  /** Those of a reset that was cut short. One that has no earlier run to show that it is out of date must run. */
  dueJobs?: string[];
  /** The jobs whose work came with a copy of the base, each with the hash of its pod template. */
  copiedJobs?: Record<string, string>;
}

/** What the workloads of one rollout share. */
export interface RolloutContext extends WorkloadOptions {
  informer: Informer;
  readiness: Readiness;
  traffic: Traffic;
  emptyStores: EmptyStores;
  /** The names of all that makes pods in this revision. */
  engines: Set<string>;
  write: Write;
}

/** Puts one workload in place and has it followed. `whenNeedsAreMet` is awaited only if new pods will start. */
export async function applyWorkload(
  object: KubeObject,
  whenNeedsAreMet: () => Promise<unknown>,
  context: RolloutContext,
): Promise<KubeObject | undefined> {
  const { informer, readiness, write } = context;
  const { name } = object.metadata;
  await informer.loaded;
  const live = informer.workload(keyOf(object));
  const isCurrent = (other: KubeObject): boolean => templateHashOf(other) === templateHashOf(object);
  const isSame = live !== undefined && isCurrent(live);
  const isJob = isType(object, TYPES.job);
  const isRestarted = context.restart === name || (isJob && (await needsRerun(object, live, context)));
  if (
    isJob &&
    !isRestarted &&
    (context.jobsAreDone || hasRunOnce(object, live, context) || isCopied(object, live, context))
  ) {
    if (live && assess(live, informer.podsOf(live)).state !== 'completed')
      await write((client) => client.delete(refOf(live)));
    return void readiness.skip(object);
  }
  const isOver = live && (jobCondition(live, 'Failed') || informer.podsOf(object).some(isStuck));
  const canRoll = isScalable(object) || object.kind === 'DaemonSet';
  const mustReplace = live && !canRoll && (!isSame || isRestarted || isOver);
  if (!isSame || mustReplace || replicasOf(live) < replicasOf(object)) await whenNeedsAreMet();
  if (isJob) await context.emptyStores.whenReplaced(object);
  await retireFormerSelf(object, context);

  const pods = informer.podsOf(object);
  // A pod that is backing off would sit out its delay, and its old failures would be taken for this run's.
  const isStale = (pod: Pod): boolean =>
    isRestarted || (isStuck(pod) && (isSame || isCurrent(pod) || object.kind === 'StatefulSet'));
  const leaving = pods.filter((pod) => isRestarted || !isCurrent(pod));
  if (leaving.length) context.traffic.prepare(leaving);
  if (mustReplace) informer.forget(pods);
  const result = await write((client) =>
    mustReplace ? replaceObject(client, object) : applyObject(client, object, context.namespace),
  );
  if (!mustReplace) await write(() => informer.evict(pods.filter(isStale)));
  readiness.track(result, !isSame);
  return result;
}

async function needsRerun(job: KubeObject, live: KubeObject | undefined, context: RolloutContext): Promise<boolean> {
  if (context.rerun?.includes(job.metadata.name)) return true;
  if (!live && context.dueJobs?.includes(job.metadata.name)) return !isCopied(job, live, context);
  const runsAnyway = !live && !context.jobsAreDone && !isCopied(job, live, context);
  return !runsAnyway && context.emptyStores.needRefill(job, live);
}

/** The finished Job is the record of that run, whatever has changed about the job since. */
function hasRunOnce(job: KubeObject, live: KubeObject | undefined, { informer }: RolloutContext): boolean {
  if (!live || job.metadata.annotations?.[ANNOTATION.runs] !== 'once') return false;
  return assess(live, informer.podsOf(live)).state === 'completed';
}

function isCopied(job: KubeObject, live: KubeObject | undefined, { copiedJobs = {} }: RolloutContext): boolean {
  if (live || !Object.hasOwn(copiedJobs, job.metadata.name)) return false;
  return (
    job.metadata.annotations?.[ANNOTATION.runs] === 'once' || copiedJobs[job.metadata.name] === templateHashOf(job)
  );
}

/** An engine must not run beside what it was under another kind or name: the two would write to the same volumes. */
async function retireFormerSelf(object: KubeObject, { informer, write, engines }: RolloutContext): Promise<void> {
  const claims = claimMountsOf([object]).flatMap(({ claim, isWriter }) => (isWriter ? [claim] : []));
  const engineOf = (pod: Pod): string => pod.metadata.labels?.[LABEL.engine] ?? object.metadata.name;
  const renamed = (claims.length ? informer.pods() : []).filter(
    (pod) =>
      !engines.has(engineOf(pod)) &&
      !isType(makerOf(pod), TYPES.job) &&
      claimsOfPod(pod).some((claim) => claims.includes(claim)),
  );
  const former = [...informer.podsOf(object).filter((pod) => !isType(makerOf(pod), object)), ...renamed];
  const makers = former.map((pod) => ({ ...refOf(object), ...makerOf(pod), name: engineOf(pod) }));
  for (const maker of new Map(makers.map((ref) => [keyOf(ref), ref])).values())
    await write((client) => retire(client, maker, object));
  await informer.whenGone(former);
}

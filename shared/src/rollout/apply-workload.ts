import type { KubeClient } from '../kube/client.ts';
import { type KubeObject, keyOf, refOf } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import type { Traffic } from './traffic.ts';
import type { Lag } from './lag.ts';
import { isStuck, makerOf, type Pod } from '../kube/pods.ts';
import type { Readiness } from './readiness.ts';
import type { Informer } from './informer.ts';
import { jobCondition } from './workload-state.ts';
import { isScalable, replicasOf, templateHashOf } from '../kube/workloads.ts';
import type { Namespace } from '../state/record.ts';
import { applyObject, replaceObject, retire } from './apply.ts';
import { typesOf } from './prune.ts';

export interface WorkloadOptions {
  namespace: Namespace;
  /** Going back to an earlier revision, whose jobs have had their run. */
  jobsAreDone?: boolean;
  /** An engine to start afresh even if it is well. */
  restart?: string;
  lag: Lag;
}

/** What the workloads of one rollout share. */
export interface RolloutContext extends WorkloadOptions {
  informer: Informer;
  readiness: Readiness;
  traffic: Traffic;
  /** Runs a write, unless the rollout has ended. */
  write<T>(start: (client: KubeClient) => Promise<T>): Promise<T>;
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
  const isRestarted = context.restart === name;
  if (context.jobsAreDone && isType(object, TYPES.job) && !isRestarted) {
    if (live && !jobCondition(live, 'Complete')) await write((client) => client.delete(refOf(live)));
    return void readiness.skip(object);
  }
  const isOver = live && (jobCondition(live, 'Failed') || informer.podsOf(object).some(isStuck));
  const canRoll = isScalable(object) || object.kind === 'DaemonSet';
  const mustReplace = live && !canRoll && (!isSame || isRestarted || isOver);
  if (!isSame || mustReplace || replicasOf(live) < replicasOf(object)) await whenNeedsAreMet();
  await retireFormerKind(object, context);

  const pods = informer.podsOf(object);
  // A pod that is backing off would sit out its delay, and its old failures would be taken for this run's.
  const isStale = (pod: Pod): boolean =>
    isRestarted || (isStuck(pod) && (isSame || isCurrent(pod) || object.kind === 'StatefulSet'));
  const leaving = pods.filter((pod) => isRestarted || !isCurrent(pod));
  if (leaving.length) context.traffic.expect(leaving, context.lag.ofWorkload(name));
  if (mustReplace) informer.forget(pods);
  const result = await write((client) =>
    mustReplace ? replaceObject(client, object) : applyObject(client, object, context.namespace),
  );
  if (!mustReplace) await write(() => informer.evict(pods.filter(isStale)));
  readiness.track(result, !isSame);
  return result;
}

/** Two kinds of one engine must not run side by side: they share its volumes. */
async function retireFormerKind(object: KubeObject, { informer, write }: RolloutContext): Promise<void> {
  const former = informer.podsOf(object).filter((pod) => !isType(makerOf(pod), object));
  for (const type of typesOf(former.map(makerOf))) await write((client) => retire(client, type, object));
  await informer.whenGone(former);
}

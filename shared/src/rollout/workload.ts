import type { KubeClient } from '../kube/client.ts';
import { type KubeObject, keyOf, refOf } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import type { Handover } from './handover.ts';
import type { Lag } from './lag.ts';
import { isStuck, makerOf, type Pod } from '../kube/pods.ts';
import type { Readiness } from './readiness.ts';
import type { Scene } from './scene.ts';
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
export interface Stage extends WorkloadOptions {
  scene: Scene;
  readiness: Readiness;
  handover: Handover;
  /** Runs a write, unless the rollout has ended. */
  write<T>(start: (client: KubeClient) => Promise<T>): Promise<T>;
}

/** Puts one workload in place and has it followed. `whenNeedsAreMet` is awaited only if new pods will start. */
export async function putWorkload(
  object: KubeObject,
  whenNeedsAreMet: () => Promise<unknown>,
  stage: Stage,
): Promise<KubeObject | undefined> {
  const { scene, readiness, write } = stage;
  const { name } = object.metadata;
  await scene.loaded;
  const live = scene.workload(keyOf(object));
  const isCurrent = (other: KubeObject): boolean => templateHashOf(other) === templateHashOf(object);
  const isSame = live !== undefined && isCurrent(live);
  const isRestarted = stage.restart === name;
  if (stage.jobsAreDone && isType(object, TYPES.job) && !isRestarted) {
    if (live && !jobCondition(live, 'Complete')) await write((client) => client.delete(refOf(live)));
    return void readiness.skip(object);
  }
  const isOver = live && (jobCondition(live, 'Failed') || scene.podsOf(object).some(isStuck));
  const canRoll = isScalable(object) || object.kind === 'DaemonSet';
  const mustReplace = live && !canRoll && (!isSame || isRestarted || isOver);
  if (!isSame || mustReplace || replicasOf(live) < replicasOf(object)) await whenNeedsAreMet();
  await retireFormerKind(object, stage);

  const pods = scene.podsOf(object);
  // A pod that is backing off would sit out its delay, and its old failures would be taken for this run's.
  const isStale = (pod: Pod): boolean =>
    isRestarted || (isStuck(pod) && (isSame || isCurrent(pod) || object.kind === 'StatefulSet'));
  const leaving = pods.filter((pod) => isRestarted || !isCurrent(pod));
  if (leaving.length) stage.handover.expect(leaving, stage.lag.ofWorkload(name));
  if (mustReplace) scene.forget(pods);
  const result = await write((client) =>
    mustReplace ? replaceObject(client, object) : applyObject(client, object, stage.namespace),
  );
  if (!mustReplace) await write(() => scene.evict(pods.filter(isStale)));
  readiness.track(result, !isSame);
  return result;
}

/** Two kinds of one engine must not run side by side: they share its volumes. */
async function retireFormerKind(object: KubeObject, { scene, write }: Stage): Promise<void> {
  const former = scene.podsOf(object).filter((pod) => !isType(makerOf(pod), object));
  for (const type of typesOf(former.map(makerOf))) await write((client) => retire(client, type, object));
  await scene.whenGone(former);
}

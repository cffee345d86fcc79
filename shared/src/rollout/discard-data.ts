import type { KubeClient } from '../kube/client.ts';
import { ignoring } from '../kube/errors.ts';
import { LABEL } from '../kube/labels.ts';
import { refOf } from '../kube/object.ts';
import { listPods, makerOf, type Pod } from '../kube/pods.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { until } from '../kube/watch.ts';
import { isWorkload } from '../kube/workloads.ts';
import type { ResetScope } from '../plan/data/history.ts';
import { planReset, type ResetPlan } from '../plan/data/reset-plan.ts';
import type { Revision } from '../plan/draft.ts';
import type { LockedEnvironment } from '../state/locked-environment.ts';
import { awaitDeletion, type Claim, claimsOfPod } from './claims.ts';
import { listOwned } from './prune.ts';

/**
 * The first half of a reset: deletes the claims, and the workloads that use them. The rollout of `next` makes both anew.
 * Returns the jobs that it must run again.
 */
export async function discardData(
  client: KubeClient,
  locked: LockedEnvironment,
  scope: ResetScope,
  { last, next }: { last: Revision; next: Revision },
): Promise<string[]> {
  const { target, record, state } = locked;
  const { namespace } = target;
  const plan = planReset(last, next, scope);
  const types = record.types.filter((type) => isWorkload(type) && !isType(type, TYPES.job));
  const [{ items: claims }, pods, workloads] = await Promise.all([
    client.list<Claim>({ ...TYPES.volumeClaim, namespace }),
    listPods(client, namespace),
    listOwned(client, target, types),
  ]);
  const doomed = claims.filter((claim) => isDoomed(claim, plan, pods));
  // If this run is killed, the next one finishes the job, so that no engine is left with half of its volumes reset.
  await locked.saveState({
    discarding: doomed.map(({ metadata }) => metadata.uid!),
    migrations: scope === true ? next.resetOn?.files : state.migrations,
  });
  await deleteClaims(client, doomed);

  const names = new Set(doomed.map(({ metadata }) => metadata.name));
  const holders = pods.filter((pod) => claimsOfPod(pod).some((claim) => names.has(claim)));
  const engines = new Set([...plan.restart, ...holders.map(engineOf)]);
  const stopping = workloads.filter(({ metadata }) => engines.has(metadata.name));
  await Promise.all(stopping.map((workload) => client.delete(refOf(workload))));
  const stopped = new Set<string | undefined>(stopping.map(({ metadata }) => metadata.name));
  const isStopping = (pod: Pod): boolean => stopped.has(engineOf(pod)) && !isType(makerOf(pod), TYPES.job);
  await Promise.all([
    awaitDeletion(client, doomed),
    until<Pod, boolean>(client, { ...TYPES.pod, namespace }, (live) => !live.some(isStopping)),
  ]);
  return plan.rerun;
}

/** Deletes the claims that a reset was about to when it was killed. */
export async function finishDiscarding(client: KubeClient, { state, target }: LockedEnvironment): Promise<void> {
  if (!state.discarding?.length) return;
  const { items } = await client.list<Claim>({ ...TYPES.volumeClaim, namespace: target.namespace });
  const left = items.filter(({ metadata }) => state.discarding!.includes(metadata.uid!));
  await deleteClaims(client, left);
  await awaitDeletion(client, left);
}

/** A claim that an operator or an engine made for pods of its own is theirs. */
function isDoomed({ metadata }: Claim, plan: ResetPlan, pods: Pod[]): boolean {
  if (plan.discard.has(metadata.name)) return true;
  if (plan.keep.has(metadata.name) || metadata.ownerReferences?.length) return false;
  return !pods.some((pod) => !engineOf(pod) && claimsOfPod(pod).includes(metadata.name));
}

async function deleteClaims(client: KubeClient, claims: Claim[]): Promise<void> {
  await Promise.all(
    claims.map((claim) =>
      client.delete(refOf(claim), { preconditions: { uid: claim.metadata.uid } }).catch(ignoring(409)),
    ),
  );
}

function engineOf({ metadata }: Pod): string | undefined {
  return metadata.labels?.[LABEL.engine];
}

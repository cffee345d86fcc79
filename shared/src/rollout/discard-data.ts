import type { KubeClient } from '../kube/client.ts';
import { ignoring } from '../kube/errors.ts';
import { LABEL } from '../kube/labels.ts';
import { type KubeObject, refOf } from '../kube/object.ts';
import { listPods, makerOf, type Pod } from '../kube/pods.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { until } from '../kube/watch.ts';
import { isWorkload } from '../kube/workloads.ts';
import type { ResetScope } from '../plan/data/history.ts';
import { claimMountsOf, claimsOf } from '../plan/data/mounts.ts';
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
  const { target, state } = locked;
  const plan = planReset(last, next, scope);
  const [{ items: claims }, pods] = await Promise.all([
    client.list<Claim>({ ...TYPES.volumeClaim, namespace: target.namespace }),
    listPods(client, target.namespace),
  ]);
  const doomed = claims.filter((claim) => isDoomed(claim, plan, pods));
  const copiedJobs = Object.entries(state.copiedJobs ?? {}).filter(
    ([job]) => scope !== true && !plan.rerun.includes(job),
  );
  // If this run is killed, the next one finishes the job, so that no engine is left with half of its volumes reset.
  await locked.saveState({
    discarding: { claims: doomed.map(({ metadata }) => metadata.uid!), restart: plan.restart },
    dueJobs: [...new Set([...(state.dueJobs ?? []), ...plan.rerun])],
    migrations: scope === true ? next.resetOn?.files : state.migrations,
    copiedJobs: Object.fromEntries(copiedJobs),
  });
  await deleteWithUsers(client, locked, doomed, plan.restart);
  return plan.rerun;
}

/**
 * Deletes the claims that a killed run was about to delete, or had only begun to fill. Returns whether there was
 * such a run.
 */
export async function discardUnfinished(client: KubeClient, locked: LockedEnvironment): Promise<boolean> {
  const { discarding, copying } = locked.state;
  if (!discarding && !copying) return false;
  const { items } = await client.list<Claim>({ ...TYPES.volumeClaim, namespace: locked.target.namespace });
  const left = items.filter(
    ({ metadata }) => discarding?.claims.includes(metadata.uid!) || copying?.includes(metadata.name),
  );
  await deleteWithUsers(client, locked, left, discarding?.restart ?? []);
  await locked.saveState({ copying: undefined });
  return true;
}

/** Deletes the claims, the workloads that mount them and the `engines`, and waits until all are gone. */
async function deleteWithUsers(
  client: KubeClient,
  { target, record }: LockedEnvironment,
  claims: Claim[],
  engines: string[],
): Promise<void> {
  const { namespace } = target;
  const types = record.types.filter((type) => isWorkload(type) && !isType(type, TYPES.job));
  const [workloads] = await Promise.all([listOwned(client, target, types, false), deleteClaims(client, claims)]);
  const names = new Set(claims.map(({ metadata }) => metadata.name));
  const isUser = (workload: KubeObject): boolean =>
    claimMountsOf([workload])
      .flatMap(claimsOf)
      .some((claim) => names.has(claim));
  const stopping = workloads.filter((workload) => engines.includes(workload.metadata.name) || isUser(workload));
  await Promise.all(stopping.map((workload) => client.delete(refOf(workload))));

  const stopped = new Set<string | undefined>([...engines, ...stopping.map(({ metadata }) => metadata.name)]);
  const isStopping = (pod: Pod): boolean => stopped.has(engineOf(pod)) && !isType(makerOf(pod), TYPES.job);
  await Promise.all([
    awaitDeletion(client, claims),
    until<Pod, boolean>(client, { ...TYPES.pod, namespace }, (live) => !live.some(isStopping)),
  ]);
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

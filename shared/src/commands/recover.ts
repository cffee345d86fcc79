import { isDeepStrictEqual } from 'node:util';
import { isWorkload } from '../kube/workloads.ts';
import { INTERRUPTED, transition } from '../model/status.ts';
import { expectedWorkloads } from '../rollout/health.ts';
import { listOwned } from '../rollout/prune.ts';
import type { Diagnosis } from '../model/environment.ts';
import { type Aftermath, DiagnosedError, messageOf } from '../model/errors.ts';
import { type Cluster, under } from '../kube/cluster.ts';
import type { ResetScope } from '../plan/data/history.ts';
import type { Revision } from '../plan/draft.ts';
import type { LockedEnvironment } from '../state/locked-environment.ts';
import { shortenDiagnosis } from '../model/masker.ts';
import { isTimeout, withCleanupDeadline } from '../kube/deadline.ts';
import type { Timeline } from '../model/timeline.ts';
import { removeQuietly } from './remove.ts';
import type { KeepOnFailure } from './requests.ts';
import { beginDeploy, completeDeploy } from '../rollout/deploy.ts';

const RECOVERY_TIME = '3m';
/** A cancelled workflow step has only ten seconds to put its failure on record. */
const CHECK_TIME = 3_000;

export interface Failure {
  diagnosis: Diagnosis;
  timeline: Timeline;
  /** The revision that failed, if the run got as far as having one. */
  attempted?: Revision;
  /** The keys of the objects that were in place, and that it didn't change. */
  untouched?: string[];
  keepOnFailure?: KeepOnFailure;
  /** The data that the failed deploy began afresh. What it wrote there would not suit the last good revision. */
  reset?: ResetScope;
  resetReason?: string;
}

export function diagnosisOf(error: unknown, { client: { signal }, masker }: Cluster): Diagnosis {
  if (error instanceof DiagnosedError) return shortenDiagnosis(error.diagnosis, masker);
  return signal?.aborted && !isTimeout(signal)
    ? INTERRUPTED
    : shortenDiagnosis({ cause: 'cluster', summary: messageOf(error), events: [], logs: [] }, masker);
}

export function keepsFailure({ state }: LockedEnvironment, keepOnFailure: KeepOnFailure = false): boolean {
  return keepOnFailure === 'first-deploy' ? !state.good : keepOnFailure;
}

/** Removes an environment that never worked, and puts the last good revision back into one that did. */
export function recover(locked: LockedEnvironment, failure: Failure): Promise<Aftermath> {
  const { good } = locked.state;
  const { timeline, diagnosis, attempted, keepOnFailure } = failure;
  timeline.addFailure(diagnosis);
  return withCleanupDeadline(locked.cluster, RECOVERY_TIME, async (cluster) => {
    if (keepsFailure(locked, keepOnFailure)) return keep(cluster, locked, failure);
    if (!good && !locked.record.revision && !locked.record.mayHaveServed) {
      timeline.report({ type: 'phase', message: 'Removing the environment' });
      locked.lock.drop();
      const leftovers = await removeQuietly(cluster, locked, locked.settings);
      // The Namespace lasts a few seconds more. A portal that watches it keeps the cause for those who follow a link.
      if (!leftovers.length)
        await locked.saveEvent({ type: 'deploy-failed', diagnosis, hasAllObjects: false }).catch(() => {});
      return { outcome: 'removed', leftovers };
    }
    return good && good.hash !== attempted?.hash
      ? rollBack(under(cluster, locked.lock.lost), locked, good, failure)
      : keep(cluster, locked, failure);
  });
}

async function rollBack(
  cluster: Cluster,
  locked: LockedEnvironment,
  revision: Revision,
  failure: Failure,
): Promise<Aftermath> {
  const { timeline, diagnosis, untouched, reset, resetReason } = failure;
  timeline.report({ type: 'phase', message: 'Putting the last good revision back' });
  try {
    const events = { success: { type: 'rolled-back', diagnosis } } as const;
    await completeDeploy(
      beginDeploy(cluster, locked, { revision, timeline, jobsAreDone: true, untouched, reset, resetReason, events }),
    );
    return { outcome: 'rolled-back', environment: locked.environment, leftovers: [] };
  } catch (error) {
    const kept = await keep(cluster, locked, { ...failure, attempted: revision }, true);
    const reason = `The last good revision could not be put back: ${diagnosisOf(error, cluster).summary}`;
    return { ...kept, leftovers: [reason, ...kept.leftovers] };
  }
}

/** Leaves the failed deploy in place, and puts on record that it failed. */
async function keep(
  cluster: Cluster,
  locked: LockedEnvironment,
  { diagnosis, timeline, attempted = locked.state.failed }: Failure,
  wasRollingBack = false,
): Promise<Aftermath> {
  const failed = attempted?.hash === locked.state.good?.hash ? undefined : attempted;
  return afterWrites(locked, [
    locked.saveState({ failed, timeline: timeline.entries }),
    recordFailedDeploy(cluster, locked, diagnosis, wasRollingBack),
  ]);
}

/** The aftermath of a failure that left everything in place. A write that fails is reported, and hides nothing. */
export async function afterWrites(locked: LockedEnvironment, writes: Promise<void>[]): Promise<Aftermath> {
  const refused = (await Promise.allSettled(writes)).find((write) => write.status === 'rejected');
  const leftovers = refused ? [`The failure could not be put on record: ${messageOf(refused.reason)}`] : [];
  return { outcome: 'kept', environment: locked.environment, leftovers };
}

export async function recordFailedDeploy(
  cluster: Cluster,
  locked: LockedEnvironment,
  diagnosis: Diagnosis,
  wasRollingBack = false,
): Promise<void> {
  const hasAllObjects = await isFullyWritten(cluster, locked).catch(() => false);
  const event = { type: 'deploy-failed', diagnosis, hasAllObjects, wasRollingBack } as const;
  const lifecycle = transition(locked.record.lifecycle, event);
  await locked.saveRecord({ lifecycle, mayHaveServed: locked.record.mayHaveServed || lifecycle.lastDeploy.canHeal });
}

/** Whether the deploy came far enough that ready pods of its revision would show it to be complete. */
async function isFullyWritten({ client }: Cluster, { record, state, target }: LockedEnvironment): Promise<boolean> {
  const { attempted, workloads, types } = record;
  if (!attempted) return false;
  // The pods of an update that changes none of them say nothing of how far it came.
  const before = state.good && expectedWorkloads(state.good.objects.map(({ object }) => object));
  if (attempted.hash !== state.good?.hash && isDeepStrictEqual(before, workloads)) return false;
  const otherTypes = types.filter((type) => !isWorkload(type));
  const written = await listOwned(client.with(AbortSignal.timeout(CHECK_TIME)), target, otherTypes);
  return written.length >= attempted.otherObjects;
}

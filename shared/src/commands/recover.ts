import type { Diagnosis } from '../model/environment.ts';
import { type Aftermath, DiagnosedError, messageOf } from '../model/errors.ts';
import { type Cluster, under } from '../kube/cluster.ts';
import type { Revision } from '../plan/draft.ts';
import type { LockedEnvironment } from '../state/locked-environment.ts';
import { shortenDiagnosis } from '../model/masker.ts';
import { isTimeout, withCleanupDeadline } from '../kube/deadline.ts';
import type { Timeline } from '../rollout/timeline.ts';
import { removeQuietly } from './remove.ts';
import { beginDeploy, completeDeploy } from '../rollout/deploy.ts';

const RECOVERY_TIME = '3m';

export const INTERRUPTED: Diagnosis = {
  cause: 'interrupted',
  summary: 'The deploy was interrupted before it finished.',
  events: [],
  logs: [],
};

export interface Failure {
  diagnosis: Diagnosis;
  timeline: Timeline;
  /** The revision that failed, if the run got as far as having one. */
  attempted?: Revision;
  keepOnFailure?: boolean;
}

export function diagnosisOf(error: unknown, { client: { signal }, masker }: Cluster): Diagnosis {
  if (error instanceof DiagnosedError) return shortenDiagnosis(error.diagnosis, masker);
  return signal?.aborted && !isTimeout(signal)
    ? INTERRUPTED
    : shortenDiagnosis({ cause: 'cluster', summary: messageOf(error), events: [], logs: [] }, masker);
}

/** Removes an environment that never worked, and puts the last good revision back into one that did. */
export function recover(locked: LockedEnvironment, failure: Failure): Promise<Aftermath> {
  const { good } = locked.state;
  const { timeline, diagnosis, attempted, keepOnFailure } = failure;
  timeline.add(diagnosis.summary, diagnosis.engine);
  return withCleanupDeadline(locked.cluster, RECOVERY_TIME, async (cluster) => {
    if (keepOnFailure) return keep(locked, failure);
    if (!good && !locked.record.revision) {
      timeline.report({ type: 'phase', message: 'Removing the environment' });
      locked.lock.drop();
      return { outcome: 'removed', leftovers: await removeQuietly(cluster, locked, locked.settings) };
    }
    return good && good.hash !== attempted?.hash
      ? rollBack(under(cluster, locked.lock.lost), locked, good, failure)
      : keep(locked, failure);
  });
}

async function rollBack(
  cluster: Cluster,
  locked: LockedEnvironment,
  revision: Revision,
  failure: Failure,
): Promise<Aftermath> {
  const { timeline, diagnosis } = failure;
  timeline.report({ type: 'phase', message: 'Putting the last good revision back' });
  try {
    const recordAfter = { status: 'rolled-back', diagnosis } as const;
    await completeDeploy(beginDeploy(cluster, locked, { revision, timeline, jobsAreDone: true, recordAfter }));
    return { outcome: 'rolled-back', environment: locked.environment, leftovers: [] };
  } catch (error) {
    const kept = await keep(locked, { ...failure, attempted: revision });
    const reason = `The last good revision could not be put back: ${diagnosisOf(error, cluster).summary}`;
    return { ...kept, leftovers: [reason, ...kept.leftovers] };
  }
}

async function keep(locked: LockedEnvironment, { diagnosis, timeline, attempted }: Failure): Promise<Aftermath> {
  const failed = attempted?.hash === locked.state.good?.hash ? undefined : attempted;
  const writes = await Promise.allSettled([
    locked.saveState({ failed, timeline: timeline.entries }),
    locked.saveRecord({ status: 'failed', diagnosis }),
  ]);
  const leftovers = writes.flatMap((write) =>
    write.status === 'rejected' ? [`The failure could not be put on record: ${messageOf(write.reason)}`] : [],
  );
  return { outcome: 'kept', environment: locked.environment, leftovers: leftovers.slice(0, 1) };
}

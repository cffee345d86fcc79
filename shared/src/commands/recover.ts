import type { Diagnosis } from '../model/environment.ts';
import { type Aftermath, DiagnosedError, messageOf } from '../model/errors.ts';
import { type Cluster, under } from '../kube/cluster.ts';
import type { Revision } from '../plan/plan.ts';
import type { Tenure } from '../state/tenure.ts';
import { redactDiagnosis } from '../state/vault.ts';
import { isTimeout, withOwnTime } from './deadline.ts';
import type { Journal } from './journal.ts';
import { removeQuietly } from './remove.ts';
import { settle } from './settle.ts';

const RECOVERY_TIME = '3m';

export const INTERRUPTED: Diagnosis = {
  cause: 'interrupted',
  summary: 'The deploy was interrupted before it finished.',
  events: [],
  logs: [],
};

export interface Failure {
  diagnosis: Diagnosis;
  journal: Journal;
  /** The revision that failed, if the run got as far as having one. */
  attempted?: Revision;
  keepOnFailure?: boolean;
}

export function diagnosisOf(error: unknown, { client: { signal } }: Cluster, { redact }: Journal): Diagnosis {
  if (error instanceof DiagnosedError) return redactDiagnosis(error.diagnosis, redact);
  return signal?.aborted && !isTimeout(signal)
    ? INTERRUPTED
    : redactDiagnosis({ cause: 'cluster', summary: messageOf(error), events: [], logs: [] }, redact);
}

/** Removes an environment that never worked, and puts the last good revision back into one that did. */
export function recover(tenure: Tenure, failure: Failure): Promise<Aftermath> {
  const { good } = tenure.state;
  const { journal, diagnosis, attempted, keepOnFailure } = failure;
  journal.add(diagnosis.summary, diagnosis.engine);
  return withOwnTime(tenure.cluster, RECOVERY_TIME, async (cluster) => {
    if (keepOnFailure) return keep(tenure, failure);
    if (!good && !tenure.record.revision) {
      journal.report({ type: 'phase', message: 'Removing the environment' });
      tenure.lock.drop();
      return { outcome: 'removed', leftovers: await removeQuietly(cluster, tenure, tenure.settings) };
    }
    return good && good.hash !== attempted?.hash
      ? rollBack(under(cluster, tenure.lock.lost), tenure, good, failure)
      : keep(tenure, failure);
  });
}

async function rollBack(cluster: Cluster, tenure: Tenure, revision: Revision, failure: Failure): Promise<Aftermath> {
  const { journal, diagnosis } = failure;
  journal.report({ type: 'phase', message: 'Putting the last good revision back' });
  try {
    await settle(cluster, tenure, {
      revision,
      journal,
      jobsAreDone: true,
      closing: { status: 'rolled-back', diagnosis },
    });
    return { outcome: 'rolled-back', environment: tenure.environment, leftovers: [] };
  } catch (error) {
    const kept = await keep(tenure, { ...failure, attempted: revision });
    const reason = `The last good revision could not be put back: ${diagnosisOf(error, cluster, journal).summary}`;
    return { ...kept, leftovers: [reason, ...kept.leftovers] };
  }
}

async function keep(tenure: Tenure, { diagnosis, journal, attempted }: Failure): Promise<Aftermath> {
  const failed = attempted?.hash === tenure.state.good?.hash ? undefined : attempted;
  const writes = await Promise.allSettled([
    tenure.saveState({ failed, timeline: journal.timeline }),
    tenure.saveRecord({ status: 'failed', diagnosis }),
  ]);
  const leftovers = writes.flatMap((write) =>
    write.status === 'rejected' ? [`The failure could not be put on record: ${messageOf(write.reason)}`] : [],
  );
  return { outcome: 'kept', environment: tenure.environment, leftovers: leftovers.slice(0, 1) };
}

import { listOwned } from '../rollout/prune.ts';
import type { Environment, EnvironmentRef } from '../model/environment.ts';
import { ConflictError, RolloutError } from '../model/errors.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Cluster } from '../kube/cluster.ts';
import { type KubeObject, refOf } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import type { Revision } from '../plan/plan.ts';
import { engineKindOf, isScalable, isWorkload } from '../kube/workloads.ts';
import { checkEngine } from '../state/open.ts';
import type { Tenure } from '../state/tenure.ts';
import { redactor } from '../state/vault.ts';
import { hold } from './hold.ts';
import { Journal } from './journal.ts';
import { diagnosisOf, recover } from './recover.ts';
import type { Operation } from './requests.ts';
import { settle } from './settle.ts';

/** Stops every pod. Volumes, secrets, URLs and ports stay. */
export function sleep(cluster: Cluster, ref: EnvironmentRef, operation: Operation = {}): Promise<Environment> {
  return hold(cluster, ref, operation, putToSleep);
}

export async function putToSleep(tenure: Tenure): Promise<Environment> {
  const { client } = tenure.cluster;
  revisionOf(tenure);
  const types = tenure.record.types.filter(
    (type) => isType(type, TYPES.cronJob) || (isWorkload(type) && engineKindOf(type) !== 'job'),
  );
  const [workloads] = await Promise.all([
    listOwned(client, tenure.target, types),
    tenure.saveRecord({ status: 'sleeping' }),
  ]);
  await Promise.all(workloads.map((workload) => stop(client, workload)));
  return tenure.environment;
}

function stop(client: KubeClient, workload: KubeObject): Promise<unknown> {
  const ref = refOf(workload);
  if (isScalable(workload)) return client.patch(ref, { spec: { replicas: 0 } });
  return isType(workload, TYPES.cronJob) ? client.patch(ref, { spec: { suspend: true } }) : client.delete(ref);
}

/** Starts the engines again, and returns when they serve. Jobs that have run don't run again. */
export function wake(cluster: Cluster, ref: EnvironmentRef, operation: Operation = {}): Promise<Environment> {
  return hold(cluster, ref, operation, (tenure) => resume(tenure, operation, `Waking ${tenure.target.name}`));
}

/** Gives one engine new pods, or runs a job again. */
export function restart(
  cluster: Cluster,
  ref: EnvironmentRef,
  engine: string,
  operation: Operation = {},
): Promise<Environment> {
  return hold(cluster, ref, operation, (tenure) => {
    checkEngine(tenure.environment, engine);
    if (tenure.record.status === 'sleeping') throw new ConflictError(`${tenure.target.name} is asleep. Wake it first.`);
    return resume(tenure, operation, `Restarting ${engine}`, engine);
  });
}

async function resume(
  tenure: Tenure,
  { onProgress }: Operation,
  message: string,
  engine?: string,
): Promise<Environment> {
  const revision = revisionOf(tenure);
  const journal = new Journal(redactor(tenure.state.masks), onProgress);
  const { status, diagnosis: earlier } = tenure.record;
  // The newest commit still isn't the one that runs.
  const closing = status === 'rolled-back' ? { status, diagnosis: earlier } : {};
  try {
    const settling = settle(tenure.cluster, tenure, {
      revision,
      journal,
      restart: engine,
      jobsAreDone: !tenure.state.failed,
      closing,
    });
    journal.report({ type: 'accepted', environment: tenure.environment });
    journal.report({ type: 'phase', message });
    await settling;
    return tenure.environment;
  } catch (error) {
    tenure.lock.lost.throwIfAborted();
    const diagnosis = diagnosisOf(error, tenure.cluster, journal);
    throw new RolloutError(
      diagnosis,
      await recover(tenure, { diagnosis, journal, attempted: revision, keepOnFailure: true }),
    );
  }
}

function revisionOf({ state, record, target }: Tenure): Revision {
  const revision = state.failed ?? state.good;
  // A deploy's last two writes go side by side, and a kill can part them.
  const isBehind = record.status === 'ready' && record.revision !== revision?.hash;
  if (!revision || isBehind)
    throw new ConflictError(`The last deploy of ${target.name} did not finish. Deploy it again first.`);
  return revision;
}

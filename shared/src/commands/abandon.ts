import type { EnvironmentRef } from '../model/environment.ts';
import type { Aftermath } from '../model/errors.ts';
import type { Cluster } from '../kube/cluster.ts';
import { locate } from '../state/open.ts';
import { type EnvironmentRecord, recordOf } from '../state/record.ts';
import { redactor } from '../state/vault.ts';
import { hold } from './hold.ts';
import { Journal } from './journal.ts';
import { INTERRUPTED, recover } from './recover.ts';
import type { Operation } from './requests.ts';

export interface AbandonRequest extends Operation {
  /** The killed run's. */
  runId: string;
  keepOnFailure?: boolean;
}

/** Does for a run that was killed what it would have done on a failure. Returns nothing if it left nothing half done. */
export async function abandon(
  cluster: Cluster,
  ref: EnvironmentRef,
  request: AbandonRequest,
): Promise<Aftermath | undefined> {
  const isHalfDone = ({ status, runId }: EnvironmentRecord): boolean =>
    status === 'deploying' && runId === request.runId;
  const namespace = (await locate(cluster, ref))?.namespace;
  if (!namespace || namespace.metadata.deletionTimestamp || !isHalfDone(recordOf(namespace))) return undefined;
  return hold(cluster, ref, request, async (tenure) => {
    if (!isHalfDone(tenure.record)) return undefined;
    const journal = new Journal(redactor(tenure.state.masks), request.onProgress);
    return recover(tenure, { diagnosis: INTERRUPTED, journal, keepOnFailure: request.keepOnFailure });
  });
}

import type { EnvironmentRef } from '../model/environment.ts';
import type { Aftermath } from '../model/errors.ts';
import type { Cluster } from '../kube/cluster.ts';
import { locate } from '../state/open.ts';
import { type EnvironmentRecord, recordOf } from '../state/record.ts';
import { withLock } from './lock.ts';
import { Timeline } from '../rollout/timeline.ts';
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
  return withLock(cluster, ref, request, async (locked) => {
    if (!isHalfDone(locked.record)) return undefined;
    const timeline = new Timeline(request.onProgress);
    return recover(locked, { diagnosis: INTERRUPTED, timeline, keepOnFailure: request.keepOnFailure });
  });
}

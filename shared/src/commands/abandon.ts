import type { EnvironmentRef } from '../model/environment.ts';
import type { Aftermath } from '../model/errors.ts';
import type { Cluster } from '../kube/cluster.ts';
import { findStored } from './list.ts';
import { INTERRUPTED } from '../model/status.ts';
import type { EnvironmentRecord } from '../state/record.ts';
import { withLock } from './lock.ts';
import { Timeline } from '../model/timeline.ts';
import { recover } from './recover.ts';
import type { KeepOnFailure, Operation } from './requests.ts';

export interface AbandonRequest extends Operation {
  /** The killed run's. */
  runId: string;
  keepOnFailure?: KeepOnFailure;
}

/** Does for a run that was killed what it would have done on a failure. Returns nothing if it left nothing half done. */
export async function abandon(
  cluster: Cluster,
  ref: EnvironmentRef,
  request: AbandonRequest,
): Promise<Aftermath | undefined> {
  const isHalfDone = ({ lifecycle, runId }: EnvironmentRecord): boolean =>
    lifecycle.lastDeploy.outcome === 'running' && runId === request.runId;
  const stored = await findStored(cluster, ref);
  if (!stored || stored.namespace.metadata.deletionTimestamp || !isHalfDone(stored.record)) return undefined;
  return withLock(cluster, ref, request, async (locked) => {
    if (!isHalfDone(locked.record)) return undefined;
    const timeline = new Timeline(request.onProgress);
    return recover(locked, { diagnosis: INTERRUPTED, timeline, keepOnFailure: request.keepOnFailure });
  });
}

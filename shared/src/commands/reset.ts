import type { Cluster } from '../kube/cluster.ts';
import type { Environment, EnvironmentRef } from '../model/environment.ts';
import { revisionAfterReset } from '../plan/data/reset-plan.ts';
import { withLock } from './lock.ts';
import type { ResetRequest } from './requests.ts';
import { resume, revisionOf } from './sleep.ts';

/**
 * Returns every volume, or one engine's, to its first state, runs the jobs again and drops the volumes that nothing
 * uses. It works from the stored revision, so it needs no config, images or secrets.
 */
export function reset(cluster: Cluster, ref: EnvironmentRef, request: ResetRequest = {}): Promise<Environment> {
  return withLock(cluster, ref, request, (locked) => {
    const scope = request.engine === undefined ? true : [request.engine];
    const revision = revisionAfterReset(revisionOf(locked), scope, locked.settings);
    return resume(locked, request, `Resetting ${request.engine ?? locked.target.name}`, { revision, reset: scope });
  });
}

import type { EnvironmentRef } from '../model/environment.ts';
import { ConflictError } from '../model/errors.ts';
import { releaseEndedPorts } from '../routing/ports.ts';
import { NAMESPACE_PREFIX, targetOf } from '../kube/names.ts';
import type { Cluster } from '../kube/cluster.ts';
import { findSettings } from '../state/settings.ts';
import { locate, namespaceOf } from '../state/open.ts';
import { environmentOf } from '../state/record.ts';
import { withDeadline } from '../kube/deadline.ts';
import { awaitRemoval, remove } from './remove.ts';
import type { DownRequest, DownResult } from './requests.ts';

/** Needs no config and can be repeated. It doesn't wait for a deploy that is running: that deploy stops. */
export function down(outer: Cluster, ref: EnvironmentRef, request: DownRequest = {}): Promise<DownResult> {
  return withDeadline(outer, request, async (cluster) => {
    const namespace = namespaceOf(cluster, ref);
    const names = { name: namespace.slice(NAMESPACE_PREFIX.length), namespace };
    const [located, settings, isKept] = await Promise.all([
      locate(cluster, ref),
      // Damaged settings must not keep an environment alive.
      findSettings(cluster).catch((error: unknown) =>
        error instanceof ConflictError ? undefined : Promise.reject(error),
      ),
      request.isWanted?.(),
    ]);
    if (isKept) return { ...names, isKept };
    if (!located) {
      if (settings && typeof ref !== 'string') await releaseEndedPorts(cluster, settings, targetOf(cluster, ref));
      return names;
    }
    const environment = environmentOf(located.namespace, settings);
    await remove(cluster, located, settings, () => request.onProgress?.({ type: 'accepted', environment }));
    if (request.wait) {
      request.onProgress?.({ type: 'phase', message: `Waiting for the namespace ${namespace} to go` });
      await awaitRemoval(cluster, located.namespace);
    }
    return { ...names, environment };
  });
}

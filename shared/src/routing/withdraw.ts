import type { Target } from '../kube/names.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import type { Settings } from '../config/settings.ts';
import { routeTypes } from './kinds.ts';

/** Ends an environment's URLs now: its namespace takes seconds to go, or may stick. */
export async function withdrawRoutes(
  { client }: Cluster,
  { exposure }: Pick<Settings, 'exposure'>,
  { namespace }: Pick<Target, 'namespace'>,
): Promise<void> {
  await Promise.all(
    routeTypes(exposure).map(({ apiVersion, plural }) =>
      // The path is written out to save the round trip of discovery.
      client
        .text({ method: 'DELETE', path: `/apis/${apiVersion}/namespaces/${namespace}/${plural}` })
        .catch(ignoring(404)),
    ),
  );
}

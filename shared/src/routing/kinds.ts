import type { V1APIGroup } from '@kubernetes/client-node';
import type { ExposureSettings } from '../config/exposure-settings.ts';
import type { Settings } from '../config/settings.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import type { Target } from '../kube/names.ts';
import type { RoutingKind } from './router.ts';
import { ROUTERS } from './routers/index.ts';

/** The kinds of every router, not only today's: an environment may have been deployed under an earlier one. */
function allKinds(): RoutingKind[] {
  return [...new Set(ROUTERS.flatMap(({ writes }) => writes))];
}

/** Those that the cluster served at installation. */
export function routingKinds({ served }: Pick<ExposureSettings, 'served'>): (RoutingKind & { apiVersion: string })[] {
  return allKinds().flatMap((kind) => {
    const apiVersion = kind.apiVersion ?? served[kind.kind];
    return apiVersion ? [{ ...kind, apiVersion }] : [];
  });
}

/** The most mature version of each custom kind. The kinds of one group mature one by one. */
export async function findServedVersions(client: KubeClient): Promise<Record<string, string>> {
  const custom = allKinds().filter(({ apiVersion }) => !apiVersion);
  const found = custom.map(async ({ kind, group }): Promise<[string, string][]> => {
    const served = await client.request<V1APIGroup>({ method: 'GET', path: `/apis/${group}` }).catch(ignoring(404));
    for (const { groupVersion } of served?.versions ?? []) {
      if (await client.resource({ apiVersion: groupVersion, kind })) return [[kind, groupVersion]];
    }
    return [];
  });
  return Object.fromEntries((await Promise.all(found)).flat());
}

/** Ends an environment's URLs now: its namespace takes seconds to go, or may stick. */
export async function withdrawRoutes(
  { client }: Cluster,
  { exposure }: Pick<Settings, 'exposure'>,
  { namespace }: Pick<Target, 'namespace'>,
): Promise<void> {
  const routes = routingKinds(exposure).filter(({ isRoute }) => isRoute);
  await Promise.all(
    routes.map(({ apiVersion, plural }) =>
      // The path is written out to save the round trip of discovery.
      client
        .text({ method: 'DELETE', path: `/apis/${apiVersion}/namespaces/${namespace}/${plural}` })
        .catch(ignoring(404)),
    ),
  );
}

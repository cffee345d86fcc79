import type { Endpoint, OnProgress } from '../../model/environment.ts';
import type { GatePlan } from '../../model/shared-gate.ts';
import type { Target } from '../../kube/names.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { Cluster } from '../../kube/cluster.ts';
import type { KubeObject } from '../../kube/object.ts';
import type { Settings } from '../../config/settings.ts';
import { awaitAddresses } from '../../routing/address.ts';
import { type Expectation, locate } from './locate.ts';
import { checkRaw } from './raw.ts';
import { routerOf } from '../../routing/routers/index.ts';
import { checkRouted, refusedRoute } from './routed.ts';
import { serviceRef } from '../../routing/ports/shared-service.ts';
import { isRaw } from '../../config/expose.ts';
import type { ExposureSettings } from '../../config/exposure-settings.ts';

const ADDRESS_PATIENCE = 90_000;

/** Waits until every endpoint answers from outside. One that can't be tried from here comes back `unchecked`. */
export async function checkEndpoints(
  cluster: Cluster,
  { exposure }: Pick<Settings, 'exposure'>,
  { namespace }: Pick<Target, 'namespace'>,
  endpoints: Record<string, Endpoint>,
  { onProgress, gate }: { onProgress?: OnProgress; gate?: GatePlan } = {},
): Promise<Record<string, Endpoint>> {
  const ended = new AbortController();
  const client = cluster.client.under(ended.signal);
  const checks = Object.entries(endpoints).map(
    async ([name, { unchecked: _, ...endpoint }]): Promise<[string, Endpoint]> => {
      const { address, fault } = await locate(
        endpoint.host,
        expectationOf(client, exposure, namespace, endpoint, onProgress),
      );
      // A router that has turned the route down will never give it an address.
      const isUnplaced = !address && !isRaw(endpoint.protocol);
      const refusal = isUnplaced && (await routerOf(exposure).whyRefused?.(client, exposure, namespace, name));
      if (refusal) throw refusedRoute(name, refusal);
      const check = isRaw(endpoint.protocol) ? checkRaw : checkRouted;
      const revision = gate?.routes[endpoint.host] && gate.revision;
      const doubt = address
        ? await check({ client, exposure, namespace, name, endpoint, address, revision })
        : 'Its engine is ready, but there is no address to try.';
      const unchecked = fault ? `${fault} ${doubt ?? `It answers at ${address}.`}` : doubt;
      if (unchecked) onProgress?.({ type: 'note', message: `${name}: ${unchecked}` });
      return [name, unchecked ? { ...endpoint, unchecked } : endpoint];
    },
  );
  try {
    return Object.fromEntries(await Promise.all(checks));
  } finally {
    ended.abort();
  }
}

function expectationOf(
  client: KubeClient,
  exposure: ExposureSettings,
  namespace: string,
  { protocol, host }: Endpoint,
  onProgress?: OnProgress,
): Expectation {
  const isPublishedLater = exposure.dns === 'external-dns';
  const read = (): Promise<KubeObject | undefined> =>
    isRaw(protocol)
      ? client.get(serviceRef(exposure.l4!))
      : routerOf(exposure).addressBearer(client, exposure, namespace);
  return {
    record: isPublishedLater || isRaw(protocol) ? host : `*.${exposure.domain}`,
    isPublishedLater,
    addresses(wait) {
      if (wait) onProgress?.({ type: 'phase', message: `Waiting for the address of the load balancer for ${host}` });
      return awaitAddresses(read, wait ? ADDRESS_PATIENCE : -1, client.signal);
    },
  };
}

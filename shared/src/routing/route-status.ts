import type { KubeClient } from '../kube/client.ts';
import { ignoring } from '../kube/errors.ts';
import type { KubeObject } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { addressesOf } from './address.ts';
import { servedType } from './kinds.ts';
import { hasHostCertificates, type ExposureSettings } from '../config/exposure-settings.ts';

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
}

/** The object in whose status the router publishes its address. */
export async function addressBearer(
  client: KubeClient,
  exposure: ExposureSettings,
  namespace?: string,
): Promise<KubeObject | undefined> {
  const { router, routerService } = exposure;
  const type = router.kind === 'gateway' ? servedType(exposure, 'Gateway')! : TYPES.ingress;
  if (router.kind === 'gateway' && !hasHostCertificates(exposure)) {
    return client.get({ ...type, namespace: router.namespace, name: router.name }).catch(ignoring(403));
  }
  const [front, own] = await Promise.all([
    routerService && client.get({ ...TYPES.service, ...routerService }).catch(ignoring(403)),
    namespace ? client.list({ ...type, namespace }) : undefined,
  ]);
  // A controller may take a minute to copy its Service's address to a route.
  const bearers = [...(own?.items ?? []), ...(front ? [front] : [])];
  return bearers.find((one) => addressesOf(one).length) ?? bearers[0];
}

/** Why the Gateway turned an endpoint's route down, if it did. An Ingress has no way to say. */
export async function refusalOf(
  client: KubeClient,
  exposure: ExposureSettings,
  namespace: string,
  endpoint: string,
): Promise<string | undefined> {
  if (exposure.router.kind !== 'gateway') return undefined;
  const types = [servedType(exposure, 'HTTPRoute'), servedType(exposure, 'GRPCRoute')].flatMap((type) => type ?? []);
  const routes = await Promise.all(
    types.map((type) => client.get({ ...type, namespace, name: `slipway-to-${endpoint}` })),
  );
  const verdicts = routes.flatMap((route) =>
    ((route?.status as { parents?: { conditions?: Condition[] }[] } | undefined)?.parents ?? [])
      .flatMap(({ conditions = [] }) => conditions)
      .filter(
        ({ type, observedGeneration }) => type === 'Accepted' && observedGeneration === route?.metadata.generation,
      ),
  );
  const [first] = verdicts;
  if (!first || verdicts.some(({ status }) => status !== 'False')) return undefined;
  return [first.reason, first.message].filter(Boolean).join(': ');
}

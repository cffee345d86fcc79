import { type ExposureSettings, hasHostCertificates } from '../../../config/exposure-settings.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { ignoring } from '../../../kube/errors.ts';
import { rule } from '../../../kube/rbac.ts';
import { findAddressBearer } from '../../address.ts';
import type { Condition } from '../../facts.ts';
import type { Router } from '../../router.ts';
import { detectGateway, GATEWAY_FLAGS, type GatewayController, ownGateway } from './detect.ts';
import { GATEWAY_API, GATEWAY_KINDS, gatewaySettingsOf, typeOf } from './kinds.ts';
import { type GatewayDialect, routesOf } from './routes.ts';

/** What the routers of the Gateway API have in common. A controller's module spreads it, and adds its own. */
export function gatewayRouter(controller: GatewayController, dialect: GatewayDialect = {}): Router {
  return {
    kind: 'gateway',
    dialect: controller.dialect,
    detect: (request) => detectGateway(request, controller),
    installationObjects: (exposure, hasGate) =>
      gatewaySettingsOf(exposure).own && !hasHostCertificates(exposure) ? [ownGateway(exposure, hasGate)] : [],
    notes(exposure) {
      const { namespace, name, className } = gatewaySettingsOf(exposure);
      const costs =
        'Each host gets a Gateway of its own, for which this controller may start a load balancer. A wildcard certificate avoids that.';
      return [
        `Routes go through the Gateway ${namespace}/${name} (class ${className}).`,
        ...(hasHostCertificates(exposure) && !controller.mergesGateways ? [costs] : []),
      ];
    },
    routes: (hosts, { exposure }) => hosts.flatMap((host) => routesOf(host, dialect, exposure)),
    writes: GATEWAY_KINDS,
    clusterRights: (exposure) => [rule(GATEWAY_API, ['gateways'], ['get'], [gatewaySettingsOf(exposure).name])],
    entrance(exposure) {
      const { namespace, name, className } = gatewaySettingsOf(exposure);
      const type = typeOf('Gateway', exposure);
      return hasHostCertificates(exposure)
        ? { ...type, kind: 'GatewayClass', name: className }
        : { ...type, namespace, name };
    },
    addressBearer(client, exposure, environment) {
      const { namespace, name } = gatewaySettingsOf(exposure);
      const type = typeOf('Gateway', exposure);
      return hasHostCertificates(exposure)
        ? findAddressBearer(client, exposure, type, environment)
        : client.get({ ...type, namespace, name }).catch(ignoring(403));
    },
    whyRefused,
  };
}

/** Any controller of the Gateway API, by the standard alone. */
export const gateway: Router = {
  ...gatewayRouter({ dialect: 'other', matches: () => true }),
  flags: Object.keys(GATEWAY_FLAGS),
  looksAt: ({ Gateway: apiVersion }) =>
    apiVersion ? ['GatewayClass', 'Gateway'].map((kind) => ({ apiVersion, kind })) : [],
  isPresent: ({ objects }) => Boolean(objects.GatewayClass?.length),
};

async function whyRefused(
  client: KubeClient,
  exposure: ExposureSettings,
  namespace: string,
  endpoint: string,
): Promise<string | undefined> {
  const kinds = ['HTTPRoute', 'GRPCRoute'].filter((kind) => exposure.served[kind]);
  const routes = await Promise.all(
    kinds.map((kind) => client.get({ ...typeOf(kind, exposure), namespace, name: `slipway-to-${endpoint}` })),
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

import { type ExposureSettings, hasHostCertificates } from '../../config/exposure-settings.ts';
import { gateSelector } from '../../kube/installation.ts';
import type { KubeObject } from '../../kube/object.ts';
import { GATE, GATE_PORT } from '../../model/shared-gate.ts';
import { serviceFor } from '../../routing/backends.ts';
import { gateUrlOf } from '../../routing/hosts.ts';
import type { RoutedHost } from '../../routing/router.ts';
import { routerOf } from '../../routing/routers/index.ts';
import { usesFallback } from '../../routing/shared-gate.ts';

/**
 * The gate's Services, the route of its own host, and the fallback route for every host that has none. The router's
 * own objects come with them, as the gate needs those.
 */
export function gateRoutes(exposure: ExposureSettings, namespace: string): KubeObject[] {
  const { tls, domain } = exposure;
  const router = routerOf(exposure);
  const lead = (name: string, hostname: string, port: number, isFallback = false): RoutedHost => {
    const [service, matches] = [`slipway-${name}`, [{ path: '/', exact: false }]];
    return { name, hostname, routes: [{ name, isGrpc: false, isGated: true, isFallback, matches, service, port }] };
  };
  const own = lead('gate', new URL(gateUrlOf(exposure)).hostname, GATE_PORT.routed);
  if (tls.mode === 'cert-manager') own.certificate = { secret: `${GATE}-tls`, issuer: tls.issuer };
  const fallback = lead('fallback', `*.${domain}`, GATE_PORT.fallback, true);

  const services = [own, fallback].map(({ routes: [route] }) => {
    const { service, port } = route!;
    const backend = { port, targetPort: port, selector: gateSelector() };
    return serviceFor(service, backend, { annotations: router.serviceAnnotations?.(route!) });
  });
  const hosts = usesFallback(exposure) ? [fallback] : hasFallback(exposure) ? [own, fallback] : [own];
  return [
    ...(router.installationObjects?.(exposure, true) ?? []),
    ...services,
    ...router.routes(hosts, { exposure, namespace }),
  ];
}

/** Without it, the host of a preview that is gone gets the router's own 404. */
export function hasFallback(exposure: ExposureSettings): boolean {
  return !hasHostCertificates(exposure) && !routerOf(exposure).refusesWildcardHosts;
}

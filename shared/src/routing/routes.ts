import type { Endpoint } from '../model/environment.ts';
import type { KubeObject } from '../kube/object.ts';
import type { PlanContext } from '../config/context.ts';
import { backendOf, serviceFor, servicesIn } from './backends.ts';
import { planCertificate } from './certificates.ts';
import { corsOf } from './cors.ts';
import { type Backends, gate } from './gated.ts';
import { ACME_SOLVER, admit } from './openings.ts';
import type { Claims } from './ports.ts';
import { DRIVERS } from './ports/drivers.ts';
import { routeSites } from './routers/index.ts';
import type { Route, RoutedSite } from './routers/router.ts';
import { type ExposeSpec, refusal, type Site, sitesOf } from './sites.ts';

/** The objects that lead the endpoints to the Services among `objects`. */
export function planRoutes(
  spec: ExposeSpec,
  endpoints: Record<string, Endpoint>,
  objects: KubeObject[],
  claims: Claims,
  context: PlanContext,
): KubeObject[] {
  const { target, settings } = context;
  const { exposure } = settings;
  const services = servicesIn(objects);
  const hosts = Object.values(endpoints).flatMap(({ host, access }) => (access ? [host] : []));
  const sites = sitesOf(spec, target, settings);
  const direct = Object.entries(spec.expose).map(
    ([name, config]) => [name, backendOf(spec, name, config, services)] as const,
  );
  const { backends, objects: gateObjects } = gate(spec, sites, Object.fromEntries(direct), context);
  const planned = sites.map((site) => planSite(spec, site, hosts, backends, context));
  const routed = planned.map(({ site }) => site);
  const solvers = routed.some(({ certificate }) => certificate?.issuer) ? [ACME_SOLVER] : [];
  return [
    ...gateObjects,
    ...planned.flatMap((part) => part.objects),
    ...Object.entries(claims).flatMap(([name, port]) =>
      DRIVERS[exposure.l4!.driver].route(port, backends[name]!, exposure),
    ),
    ...admit([...Object.values(backends), ...solvers]),
    ...routeSites(routed, { exposure, namespace: target.namespace }),
  ];
}

function planSite(
  spec: ExposeSpec,
  site: Site,
  hosts: string[],
  backends: Backends,
  context: PlanContext,
): { site: RoutedSite; objects: KubeObject[] } {
  const { router, tls } = context.settings.exposure;
  const { certificate, objects } = planCertificate(spec, site, hosts, context);
  const routes = site.members.map((member): Route => {
    const { name, config, matches } = member;
    const backend = backends[name]!;
    const isGrpc = config.protocol === 'grpc';
    if (isGrpc && router.dialect === 'ingress-nginx' && tls.mode === 'none') {
      throw refusal(
        spec,
        [name, 'protocol'],
        'is grpc, which ingress-nginx serves only with TLS, and this cluster has none. Use "tcp".',
      );
    }
    const service = isGrpc || !backend.isListed ? `slipway-to-${name}` : backend.service;
    if (service !== backend.service) objects.push(serviceFor(service, backend, isGrpc));
    return { name, isGrpc, matches, service, port: backend.port, cors: corsOf(spec, member, context) };
  });
  return { site: { name: site.name, host: site.host, certificate, routes }, objects };
}

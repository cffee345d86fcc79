import type { PlanContext } from '../config/context.ts';
import { digest } from '../kube/names.ts';
import type { KubeObject } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import type { Endpoint } from '../model/environment.ts';
import { GATE_PORT } from '../model/shared-gate.ts';
import { backendOf, type ServiceBackend, serviceFor, servicesIn } from './backends.ts';
import { planCertificate } from './certificates.ts';
import { corsOf } from './cors.ts';
import { type ServiceBackends, gate } from './gate.ts';
import { type ExposeSpec, refusal, type VirtualHost, hostsOf } from './hosts.ts';
import type { Claims } from './ports.ts';
import type { Route, RoutedHost } from './router.ts';
import { portDriverOf, routerOf } from './routers/index.ts';
import {
  gatePeer,
  type GateRoutes,
  gateServiceName,
  passesGate,
  planGateRoutes,
  serviceToGate,
} from './shared-gate.ts';

export interface Routing {
  objects: KubeObject[];
  /** Where the installation has the shared gate. */
  gateRoutes?: GateRoutes;
}

/** Leads the endpoints to the Services among `objects`. */
export function planRoutes(
  spec: ExposeSpec,
  endpoints: Record<string, Endpoint>,
  objects: KubeObject[],
  claims: Claims,
  context: PlanContext,
): Routing {
  const { target, settings } = context;
  const { exposure } = settings;
  const services = servicesIn(objects);
  const hostnames = Object.values(endpoints).flatMap(({ host, access }) => (access ? [host] : []));
  const hosts = hostsOf(spec, target, settings);
  const direct = Object.entries(spec.expose).map(
    ([name, config]) => [name, backendOf(spec, name, config, services)] as const,
  );
  const { backends, objects: gateObjects } = gate(spec, hosts, Object.fromEntries(direct), context);
  const gateRoutes = planGateRoutes(spec, hosts, backends, context);
  const needsRoute = (host: VirtualHost): boolean => !gateRoutes?.usesFallback || !passesGate(host, context);
  const planned = hosts.filter(needsRoute).map((host) => planHost(spec, host, hostnames, backends, context));
  const routed = planned.map(({ host }) => host);
  const solvers = routed.some(({ certificate }) => certificate?.issuer) ? [ACME_SOLVER] : [];
  const exposed = (gateRoutes?.unseen ?? Object.keys(backends)).map((name) => backends[name]!);
  const behindGate = Object.values(backends).filter((backend) => !exposed.includes(backend));
  const routing = [
    ...gateObjects,
    ...planned.flatMap((part) => part.objects),
    ...Object.entries(claims).flatMap(([name, port]) =>
      portDriverOf(exposure.l4!).route(port, backends[name]!, exposure),
    ),
    ...admit([...exposed, ...solvers]),
    ...admit(behindGate, [gatePeer(context.systemNamespace)]),
    ...(routed.length ? routerOf(exposure).routes(routed, { exposure, namespace: target.namespace }) : []),
  ];
  return { objects: routing, gateRoutes };
}

function planHost(
  spec: ExposeSpec,
  host: VirtualHost,
  hostnames: string[],
  backends: ServiceBackends,
  context: PlanContext,
): { host: RoutedHost; objects: KubeObject[] } {
  const { exposure } = context.settings;
  const router = routerOf(exposure);
  const lacks = router.lacks?.(exposure) ?? {};
  const { certificate, objects } = planCertificate(spec, host, hostnames, context);
  const routes = host.members.map((member): Route => {
    const { name, config, matches } = member;
    const backend = backends[name]!;
    const isGrpc = config.protocol === 'grpc';
    if (isGrpc && lacks.grpc) throw refusal(spec, [name, 'protocol'], lacks.grpc);
    if (config.cors && lacks.cors) throw refusal(spec, [name, 'cors'], lacks.cors);
    const isGated = host.access !== 'public' && host.access !== 'unlisted';
    const route = { name, isGrpc, isGated, matches, port: backend.port, cors: corsOf(spec, member, context) };
    const annotations = router.serviceAnnotations?.(route) ?? {};
    if (passesGate(host, context)) {
      objects.push(...serviceToGate(isGrpc, annotations, context.gateAddress!));
      return { ...route, service: gateServiceName(isGrpc), port: GATE_PORT.routed };
    }
    if (backend.isListed && !isGrpc && !Object.keys(annotations).length) return { ...route, service: backend.service };
    const service = `slipway-to-${name}`;
    objects.push(serviceFor(service, backend, { isGrpc, annotations }));
    return { ...route, service };
  });
  return { host: { name: host.name, hostname: host.hostname, certificate, routes }, objects };
}

type OpenPort = Pick<ServiceBackend, 'selector' | 'protocol' | 'targetPort'>;

/** cert-manager answers HTTP-01 challenges from a pod of its own in the environment's namespace. */
const ACME_SOLVER: OpenPort = {
  selector: { 'acme.cert-manager.io/http01-solver': 'true' },
  protocol: 'TCP',
  targetPort: 8089,
};

/** Without `from`, it admits anybody, as a cloud's load balancer is no pod that a rule could select. */
function admit(ports: OpenPort[], from?: object[]): KubeObject[] {
  const policies = ports.map(({ selector, protocol, targetPort }): [string, KubeObject] => {
    const spec = {
      podSelector: { matchLabels: selector },
      policyTypes: ['Ingress'],
      ingress: [{ from, ports: [{ protocol, port: targetPort }] }],
    };
    const name = `slipway-exposed-${digest(JSON.stringify(spec), 10)}`;
    return [name, { ...TYPES.networkPolicy, metadata: { name }, spec }];
  });
  return [...new Map(policies).values()];
}

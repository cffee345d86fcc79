// The ways in from outside that manifests and charts declare. A preview leaves them out, but they say what to expose.
import type { V1Ingress, V1IngressBackend, V1ServiceSpec } from '@kubernetes/client-node';
import { groupOf, type KubeObject } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { selects } from '../kube/services.ts';
import { templateOf } from '../kube/workloads.ts';

/** One rule of an Ingress or a route. */
export interface SourceRoute {
  /** The object that declares it. */
  object: KubeObject;
  host?: string;
  path?: string;
  service: string;
  /** Absent where the rule leaves it to the Service. */
  port?: number | string;
  isGrpc?: boolean;
  /** Whether the Service speaks TLS itself, which `expose` can't reach. */
  isEncrypted?: boolean;
  /** Whether the router changes the path before the Service sees it. */
  rewritesPath?: boolean;
}

type Rule = Omit<SourceRoute, 'object' | 'service'> & { service?: string };

interface GatewayRoute {
  hostnames?: string[];
  rules?: {
    matches?: { path?: { value?: string } }[];
    filters?: { type?: string }[];
    backendRefs?: { name?: string; port?: number }[];
  }[];
}

interface IstioRoute {
  hosts?: string[];
  gateways?: unknown;
  http?: {
    match?: { uri?: { prefix?: string } }[];
    rewrite?: unknown;
    route?: { destination?: { host?: string; port?: { number?: number } } }[];
  }[];
}

interface TraefikRoute {
  routes?: { match?: string; services?: { name?: string; port?: number | string }[] }[];
}

interface OpenShiftRoute {
  host?: string;
  path?: string;
  to?: { name?: string };
}

const READERS: Record<string, ((object: KubeObject) => Rule[]) | undefined> = {
  'Ingress.networking.k8s.io': ingressRules,
  'Ingress.extensions': ingressRules,
  'HTTPRoute.gateway.networking.k8s.io': gatewayRules,
  'GRPCRoute.gateway.networking.k8s.io': gatewayRules,
  'IngressRoute.traefik.io': traefikRules,
  'IngressRoute.traefik.containo.us': traefikRules,
  'VirtualService.networking.istio.io': istioRules,
  'Route.route.openshift.io': ({ spec }) => {
    const { host, path, to } = spec as OpenShiftRoute;
    return [{ host, path, service: to?.name }];
  },
};

/** The rules that lead to one of these objects' Services. */
export function routesIn(objects: KubeObject[]): SourceRoute[] {
  const services = new Set(objects.filter(isExposable).map(({ metadata }) => metadata.name));
  return objects.flatMap((object) =>
    rulesOf(object).flatMap(({ service = '', host, path, ...rule }) => {
      if (!services.has(service)) return [];
      const plainHost = typeof host === 'string' && /^[-.a-z0-9]+$/i.test(host) ? host.toLowerCase() : undefined;
      return [{ ...rule, object, service, host: plainHost, path: prefixOf(path) }];
    }),
  );
}

export function isExposable(object: KubeObject): boolean {
  return isType(object, TYPES.service) && Object.keys((object.spec as V1ServiceSpec).selector ?? {}).length > 0;
}

/** The workloads whose pods a Service leads to. */
export function selectedBy(service: KubeObject, objects: KubeObject[]): KubeObject[] {
  return objects.filter((object) => selects(service, templateOf(object)?.metadata?.labels));
}

function rulesOf(object: KubeObject): Rule[] {
  try {
    return READERS[`${object.kind}.${groupOf(object)}`]?.(object) ?? [];
  } catch (error) {
    // These objects are never applied, so nothing has checked their shape. A malformed one just says nothing.
    if (error instanceof TypeError) return [];
    throw error;
  }
}

/** The plain start of a path that may be a pattern, such as `/api` of `/api(/|$)(.*)`. Nothing for the root. */
function prefixOf(path: unknown): string | undefined {
  return /^\^?((\/[\w-]+(\.\w[\w-]*)*|\/\.\w[\w-]*)+)/.exec(String(path))?.[1];
}

function ingressRules({ spec, metadata }: KubeObject): Rule[] {
  const { rules = [], defaultBackend } = spec as NonNullable<V1Ingress['spec']>;
  const annotation = (name: string): string | undefined =>
    Object.entries(metadata.annotations ?? {}).find(([key]) => key.endsWith(`/${name}`))?.[1];
  const ruleOf = (backend: (V1IngressBackend & { serviceName?: string; servicePort?: number }) | undefined): Rule => ({
    service: backend?.service?.name ?? backend?.serviceName,
    port: backend?.service?.port?.number ?? backend?.service?.port?.name ?? backend?.servicePort,
    isGrpc: annotation('backend-protocol') === 'GRPC',
    isEncrypted:
      /^(HTTPS|GRPCS)$/.test(annotation('backend-protocol') ?? '') || annotation('ssl-passthrough') === 'true',
    rewritesPath: annotation('rewrite-target') !== undefined,
  });
  return [
    ...rules.flatMap(({ host, http }) =>
      (http?.paths ?? []).map(({ path, backend }) => ({ ...ruleOf(backend), host, path })),
    ),
    ruleOf(defaultBackend),
  ];
}

function gatewayRules({ kind, spec }: KubeObject): Rule[] {
  const { hostnames = [], rules = [] } = spec as GatewayRoute;
  return (hostnames.length ? hostnames : [undefined]).flatMap((host) =>
    rules.flatMap(({ matches = [{}], filters = [], backendRefs: [backend] = [] }) =>
      matches.map(({ path }) => ({
        host,
        path: path?.value,
        service: backend?.name,
        port: backend?.port,
        isGrpc: kind === 'GRPCRoute',
        rewritesPath: filters.some(({ type }) => type === 'URLRewrite'),
      })),
    ),
  );
}

function traefikRules({ spec }: KubeObject): Rule[] {
  return ((spec as TraefikRoute).routes ?? []).map(({ match = '', services: [backend] = [] }) => ({
    host: /Host\(`([^`]+)`/.exec(match)?.[1],
    path: /Path(?:Prefix)?\(`([^`]+)`/.exec(match)?.[1],
    service: backend?.name,
    port: backend?.port,
  }));
}

function istioRules({ spec }: KubeObject): Rule[] {
  const { hosts: [host] = [], gateways, http = [] } = spec as IstioRoute;
  return (gateways ? http : []).flatMap(({ match = [{}], rewrite, route: [first] = [] }) =>
    match.map(({ uri }) => ({
      host,
      path: uri?.prefix,
      service: first?.destination?.host?.split('.')[0],
      port: first?.destination?.port?.number,
      rewritesPath: rewrite !== undefined,
    })),
  );
}

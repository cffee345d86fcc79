import type { ExposureSettings } from '../../../config/exposure-settings.ts';
import type { KubeObject } from '../../../kube/object.ts';
import { ISSUER_ANNOTATION } from '../../certificates.ts';
import { dnsAnnotations } from '../../dns.ts';
import type { Route, RoutedHost } from '../../router.ts';
import { gatewaySettingsOf, typeOf } from './kinds.ts';

/** Where one controller departs from the standard. */
export interface GatewayDialect {
  /** Whether a GRPCRoute would mean what the route does. Default: yes. */
  takesGrpcRoute?(route: Route): boolean;
  /** Further fields for every rule of an HTTPRoute. */
  rule?: object;
  /** What stands in for the standard's CORS filter. */
  cors?(route: Route, exposure: ExposureSettings): CorsFilter;
}

interface CorsFilter {
  filter: object;
  objects?: KubeObject[];
}

export function routesOf(host: RoutedHost, dialect: GatewayDialect, exposure: ExposureSettings): KubeObject[] {
  // A Gateway may refuse an HTTPRoute and a GRPCRoute on one host, so a mixed host has only the first kind.
  const isGrpcHost =
    exposure.served.GRPCRoute &&
    host.routes.every((route) => route.isGrpc && (dialect.takesGrpcRoute?.(route) ?? true));
  return [
    ...(host.certificate ? [gatewayOf(host, exposure)] : []),
    ...host.routes.flatMap((route) =>
      isGrpcHost ? [grpcRoute(host, route, exposure)] : httpRoute(host, route, dialect, exposure),
    ),
    ...(exposure.tls.mode !== 'none' && gatewaySettingsOf(exposure).http ? [redirect(host, exposure)] : []),
  ];
}

function httpRoute(host: RoutedHost, route: Route, dialect: GatewayDialect, exposure: ExposureSettings): KubeObject[] {
  const cors = route.cors && (dialect.cors ?? standardCors)(route, exposure);
  const rule = {
    matches: route.matches.map(({ path, exact }) => ({ path: { type: exact ? 'Exact' : 'PathPrefix', value: path } })),
    ...(cors && { filters: [cors.filter] }),
    ...dialect.rule,
  };
  return [...(cors?.objects ?? []), routeTo('HTTPRoute', host, route, rule, exposure)];
}

function standardCors(route: Route): CorsFilter {
  const { origins, methods, headers, exposeHeaders, credentials, maxAge } = route.cors!;
  const cors = {
    allowOrigins: origins,
    allowMethods: [...new Set(methods)],
    allowHeaders: [...new Set(headers)],
    exposeHeaders: [...new Set(exposeHeaders)],
    ...(credentials && { allowCredentials: true }),
    maxAge,
  };
  return { filter: { type: 'CORS', cors } };
}

function grpcRoute(host: RoutedHost, route: Route, exposure: ExposureSettings): KubeObject {
  const matches = route.matches.flatMap(({ path }) => {
    const [, service, method] = path.split('/');
    return service ? [{ method: { type: 'Exact', service, method } }] : [];
  });
  return routeTo('GRPCRoute', host, route, matches.length ? { matches } : {}, exposure);
}

function routeTo(
  kind: 'HTTPRoute' | 'GRPCRoute',
  host: RoutedHost,
  route: Route,
  rule: object,
  exposure: ExposureSettings,
): KubeObject {
  return {
    ...typeOf(kind, exposure),
    metadata: {
      name: `slipway-to-${route.name}`,
      annotations: {
        ...dnsAnnotations(exposure),
        ...exposure.annotations,
        ...(route.isGrpc && exposure.grpcAnnotations),
      },
    },
    spec: {
      parentRefs: [parentOf(host, exposure.tls.mode === 'none' ? 'http' : 'https', exposure)],
      hostnames: [host.hostname],
      rules: [{ ...rule, backendRefs: [{ name: route.service, port: route.port }] }],
    },
  };
}

function redirect(host: RoutedHost, exposure: ExposureSettings): KubeObject {
  const port = exposure.httpsPort === 443 ? undefined : exposure.httpsPort;
  return {
    ...typeOf('HTTPRoute', exposure),
    metadata: { name: `slipway-redirect-${host.name}`, annotations: dnsAnnotations(exposure) },
    spec: {
      parentRefs: [parentOf(host, 'http', exposure)],
      hostnames: [host.hostname],
      rules: [{ filters: [{ type: 'RequestRedirect', requestRedirect: { scheme: 'https', port, statusCode: 301 } }] }],
    },
  };
}

function parentOf(host: RoutedHost, scheme: 'http' | 'https', exposure: ExposureSettings): object {
  const router = gatewaySettingsOf(exposure);
  if (host.certificate) return { name: `slipway-${host.name}`, sectionName: scheme };
  return { namespace: router.namespace, name: router.name, sectionName: router[scheme]?.name };
}

/** A certificate belongs to a listener, and the shared Gateway is not an environment's to change. */
function gatewayOf({ name, hostname, certificate }: RoutedHost, exposure: ExposureSettings): KubeObject {
  const router = gatewaySettingsOf(exposure);
  const { secret, issuer } = certificate!;
  const tls = { mode: 'Terminate', certificateRefs: [{ group: '', kind: 'Secret', name: secret }] };
  return {
    ...typeOf('Gateway', exposure),
    metadata: { name: `slipway-${name}`, ...(issuer && { annotations: { [ISSUER_ANNOTATION]: issuer } }) },
    spec: {
      gatewayClassName: router.className,
      listeners: [
        ...(router.http ? [{ name: 'http', protocol: 'HTTP', port: router.http.port, hostname }] : []),
        { name: 'https', protocol: 'HTTPS', port: router.https?.port, hostname, tls },
      ],
    },
  };
}

import type { KubeObject } from '../../kube/object.ts';
import { dnsAnnotations } from '../dns.ts';
import { CUSTOM_KINDS, servedType } from '../kinds.ts';
import type { GatewaySettings } from '../../config/exposure-settings.ts';
import { corsMiddleware } from './middlewares.ts';
import { ISSUER_ANNOTATION, type Route, type RoutedSite, type RouterContext } from './router.ts';

interface GatewayContext extends RouterContext {
  router: GatewaySettings;
}

export function routeByGateway(sites: RoutedSite[], context: GatewayContext): KubeObject[] {
  const { exposure, router } = context;
  return sites.flatMap((site) => [
    ...(site.certificate ? [gatewayOf(site, context)] : []),
    ...site.routes.flatMap((route) =>
      suitsGrpcRoute(site, context) ? [grpcRoute(site, route, context)] : httpRoute(site, route, context),
    ),
    ...(exposure.tls.mode !== 'none' && router.http ? [redirect(site, context)] : []),
  ]);
}

/**
 * A Gateway may refuse an HTTPRoute and a GRPCRoute on one host, so a mixed host has only the first kind. So has one
 * with single methods on Traefik, where a GRPCRoute for `Get` also lets `GetAll` through.
 */
function suitsGrpcRoute({ routes }: RoutedSite, { exposure, router }: GatewayContext): boolean {
  const isLoose = ({ matches }: Route): boolean => router.dialect === 'traefik' && matches.some(({ exact }) => exact);
  return Boolean(exposure.served.GRPCRoute) && routes.every((route) => route.isGrpc && !isLoose(route));
}

function httpRoute(site: RoutedSite, route: Route, context: GatewayContext): KubeObject[] {
  const { cors, matches } = route;
  const middleware = context.router.dialect === 'traefik' ? corsMiddleware(context.exposure, route) : undefined;
  const extensionRef = { group: CUSTOM_KINDS.Middleware.group, kind: 'Middleware', name: middleware?.metadata.name };
  const filter = middleware
    ? { type: 'ExtensionRef', extensionRef }
    : cors && {
        type: 'CORS',
        cors: {
          allowOrigins: cors.origins,
          allowMethods: [...new Set(cors.methods)],
          allowHeaders: [...new Set(cors.headers)],
          exposeHeaders: [...new Set(cors.exposeHeaders)],
          ...(cors.credentials && { allowCredentials: true }),
          maxAge: cors.maxAge,
        },
      };
  const rule = {
    matches: matches.map(({ path, exact }) => ({ path: { type: exact ? 'Exact' : 'PathPrefix', value: path } })),
    ...(filter && { filters: [filter] }),
  };
  return [...(middleware ? [middleware] : []), routeTo('HTTPRoute', site, route, rule, context)];
}

function grpcRoute(site: RoutedSite, route: Route, context: GatewayContext): KubeObject {
  const matches = route.matches.flatMap(({ path }) => {
    const [, service, method] = path.split('/');
    return service ? [{ method: { type: 'Exact', service, method } }] : [];
  });
  return routeTo('GRPCRoute', site, route, matches.length ? { matches } : {}, context);
}

function routeTo(
  kind: 'HTTPRoute' | 'GRPCRoute',
  site: RoutedSite,
  route: Route,
  rule: object,
  context: GatewayContext,
): KubeObject {
  const { exposure } = context;
  return {
    ...servedType(exposure, kind)!,
    metadata: {
      name: `slipway-to-${route.name}`,
      annotations: {
        ...dnsAnnotations(exposure),
        ...exposure.annotations,
        ...(route.isGrpc && exposure.grpcAnnotations),
      },
    },
    spec: {
      parentRefs: [parentOf(site, exposure.tls.mode === 'none' ? 'http' : 'https', context)],
      hostnames: [site.host],
      rules: [{ ...rule, backendRefs: [{ name: route.service, port: route.port }] }],
    },
  };
}

function redirect(site: RoutedSite, context: GatewayContext): KubeObject {
  const { exposure } = context;
  const port = exposure.httpsPort === 443 ? undefined : exposure.httpsPort;
  return {
    ...servedType(exposure, 'HTTPRoute')!,
    metadata: { name: `slipway-redirect-${site.name}`, annotations: dnsAnnotations(exposure) },
    spec: {
      parentRefs: [parentOf(site, 'http', context)],
      hostnames: [site.host],
      rules: [{ filters: [{ type: 'RequestRedirect', requestRedirect: { scheme: 'https', port, statusCode: 301 } }] }],
    },
  };
}

function parentOf(site: RoutedSite, scheme: 'http' | 'https', { router }: GatewayContext): object {
  if (site.certificate) return { name: `slipway-${site.name}`, sectionName: scheme };
  return { namespace: router.namespace, name: router.name, sectionName: router[scheme]?.name };
}

/** A certificate belongs to a listener, and the shared Gateway is not an environment's to change. */
function gatewayOf({ name, host, certificate }: RoutedSite, { exposure, router }: GatewayContext): KubeObject {
  const { secret, issuer } = certificate!;
  const tls = { mode: 'Terminate', certificateRefs: [{ group: '', kind: 'Secret', name: secret }] };
  return {
    ...servedType(exposure, 'Gateway')!,
    metadata: { name: `slipway-${name}`, ...(issuer && { annotations: { [ISSUER_ANNOTATION]: issuer } }) },
    spec: {
      gatewayClassName: router.className,
      listeners: [
        ...(router.http ? [{ name: 'http', protocol: 'HTTP', port: router.http.port, hostname: host }] : []),
        { name: 'https', protocol: 'HTTPS', port: router.https?.port, hostname: host, tls },
      ],
    },
  };
}

import type { ExposureSettings } from '../../../config/exposure-settings.ts';
import { digest } from '../../../kube/names.ts';
import type { KubeObject } from '../../../kube/object.ts';
import { TYPES } from '../../../kube/resources.ts';
import type { PathMatch } from '../../../model/shared-gate.ts';
import { ISSUER_ANNOTATION } from '../../certificates.ts';
import { dnsAnnotations } from '../../dns.ts';
import type { Route, RouteContext, RoutedHost } from '../../router.ts';

/** What one controller needs beyond the standard. */
export interface IngressDialect {
  annotations?(route: Route, match: PathMatch, context: RouteContext): Record<string, string>;
  /** Paths that together mean the match. Default: itself. */
  paths?(match: PathMatch): PathMatch[];
  /** Whether an Ingress has a `tls` section. Default: wherever the installation has TLS. */
  listsTlsHosts?(exposure: ExposureSettings): boolean;
  objects?(hosts: RoutedHost[], context: RouteContext): KubeObject[];
}

/**
 * One Ingress for each path. Annotations hold for a whole Ingress, so HTTP beside gRPC would become gRPC. The name
 * follows from host and path, because a controller's webhook may refuse a second Ingress for them while the first awaits pruning.
 */
export function ingressesOf(host: RoutedHost, dialect: IngressDialect, context: RouteContext): KubeObject[] {
  const { exposure } = context;
  const { hostname, certificate } = host;
  const hasTls = dialect.listsTlsHosts?.(exposure) ?? exposure.tls.mode !== 'none';
  const tls = hasTls ? [{ hosts: [hostname], secretName: certificate?.secret }] : undefined;
  return host.routes
    .flatMap((route) => route.matches.map((match) => ({ route, match })))
    .map(({ route, match }, index) =>
      ingressObject(context, {
        name: `slipway-${host.name}-${digest(match.path, 6)}`,
        annotations: {
          ...dialect.annotations?.(route, match, context),
          ...(index === 0 && certificate?.issuer && { [ISSUER_ANNOTATION]: certificate.issuer }),
          ...exposure.annotations,
          ...(route.isGrpc && exposure.grpcAnnotations),
        },
        hostname,
        paths: (dialect.paths?.(match) ?? [match]).map((path) => pathTo(route, path)),
        tls,
      }),
    );
}

export function ingressObject(
  { exposure }: RouteContext,
  parts: { name: string; annotations: Record<string, string>; hostname: string; paths: object[]; tls?: object[] },
): KubeObject {
  const { name, annotations, hostname, paths, tls } = parts;
  return {
    ...TYPES.ingress,
    metadata: { name, annotations: { ...dnsAnnotations(exposure), ...annotations } },
    spec: { ingressClassName: exposure.router.className, tls, rules: [{ host: hostname, http: { paths } }] },
  };
}

export function pathTo({ service, port }: Route, { path, exact }: PathMatch): object {
  return {
    path,
    pathType: exact ? 'Exact' : 'Prefix',
    backend: { service: { name: service, port: { number: port } } },
  };
}

/** An Ingress without paths, through which a controller finds the wildcard certificate in the system namespace. */
export function certificateHolder({ tls, router, domain }: ExposureSettings): KubeObject[] {
  if (tls.mode !== 'wildcard' || !tls.secret) return [];
  const spec = {
    ingressClassName: router.className,
    tls: [{ hosts: [`*.${domain}`], secretName: tls.secret }],
    rules: [{ host: `${tls.secret}.${domain}` }],
  };
  return [{ ...TYPES.ingress, metadata: { name: tls.secret, annotations: dnsAnnotations({ dns: 'wildcard' }) }, spec }];
}

import { digest } from '../../kube/names.ts';
import type { KubeObject } from '../../kube/object.ts';
import { TYPES } from '../../kube/resources.ts';
import { dnsAnnotations } from '../dns.ts';
import type { IngressSettings } from '../../config/exposure-settings.ts';
import type { Match } from '../sites.ts';
import { ISSUER_ANNOTATION, type Route, type RoutedSite, type RouterContext } from './router.ts';

export interface IngressContext extends RouterContext {
  router: IngressSettings;
}

/** What one controller needs beyond the standard. */
export interface Dialect {
  annotations(route: Route, match: Match, context: IngressContext): Record<string, string>;
  /** Paths that together mean the match. Default: itself. */
  paths?(match: Match): Match[];
  objects?(sites: RoutedSite[], context: IngressContext): KubeObject[];
}

/**
 * One Ingress for each path. Annotations hold for a whole Ingress, so HTTP beside gRPC would become gRPC. The name
 * follows from host and path, because ingress-nginx refuses a second Ingress for them while the first awaits pruning.
 */
export function ingressesOf(site: RoutedSite, dialect: Dialect, context: IngressContext): KubeObject[] {
  const { exposure } = context;
  const { host, certificate } = site;
  const tls = exposure.tls.mode === 'none' ? undefined : [{ hosts: [host], secretName: certificate?.secret }];
  return site.routes
    .flatMap((route) => route.matches.map((match) => ({ route, match })))
    .map(({ route, match }, index) =>
      ingress(context, {
        name: `slipway-${site.name}-${digest(match.path, 6)}`,
        annotations: {
          ...dialect.annotations(route, match, context),
          ...(index === 0 && certificate?.issuer && { [ISSUER_ANNOTATION]: certificate.issuer }),
          ...exposure.annotations,
          ...(route.isGrpc && exposure.grpcAnnotations),
        },
        host,
        paths: (dialect.paths?.(match) ?? [match]).map((path) => pathTo(route, path)),
        tls,
      }),
    );
}

export function ingress(
  { router, exposure }: IngressContext,
  parts: { name: string; annotations: Record<string, string>; host: string; paths: object[]; tls?: object[] },
): KubeObject {
  const { name, annotations, host, paths, tls } = parts;
  return {
    ...TYPES.ingress,
    metadata: { name, annotations: { ...dnsAnnotations(exposure), ...annotations } },
    spec: { ingressClassName: router.className, tls, rules: [{ host, http: { paths } }] },
  };
}

export function pathTo({ service, port }: Route, { path, exact }: Match): object {
  return {
    path,
    pathType: exact ? 'Exact' : 'Prefix',
    backend: { service: { name: service, port: { number: port } } },
  };
}

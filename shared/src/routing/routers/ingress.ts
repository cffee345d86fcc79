import type { KubeObject } from '../../kube/object.ts';
import type { IngressSettings } from '../../config/exposure-settings.ts';
import { ingressNginx } from './ingress-nginx.ts';
import { type Dialect, type IngressContext, ingressesOf } from './ingress-object.ts';
import type { RoutedSite } from './router.ts';
import { traefik } from './traefik.ts';

const DIALECTS: Record<IngressSettings['dialect'], Dialect> = {
  traefik,
  'ingress-nginx': ingressNginx,
  other: { annotations: () => ({}) },
};

export function routeByIngress(sites: RoutedSite[], context: IngressContext): KubeObject[] {
  const dialect = DIALECTS[context.router.dialect];
  return [
    ...(dialect.objects?.(sites, context) ?? []),
    ...sites.flatMap((site) => ingressesOf(site, dialect, context)),
  ];
}

import type { KubeObject } from '../../kube/object.ts';
import { routeByGateway } from './gateway.ts';
import { routeByIngress } from './ingress.ts';
import type { RoutedSite, RouterContext } from './router.ts';

export function routeSites(sites: RoutedSite[], context: RouterContext): KubeObject[] {
  if (!sites.length) return [];
  const { router } = context.exposure;
  return router.kind === 'gateway'
    ? routeByGateway(sites, { ...context, router })
    : routeByIngress(sites, { ...context, router });
}

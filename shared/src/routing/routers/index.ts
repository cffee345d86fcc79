import type { KubeObject } from '../../kube/object.ts';
import type { ExposureSettings, L4Settings } from '../../config/exposure-settings.ts';
import type { Driver } from '../ports/driver.ts';
import { DRIVERS } from '../ports/drivers.ts';
import { addressBearer, refusalOf } from '../route-status.ts';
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

interface Router {
  /** Whether the body of a 404 may be the router's own. Absent where its 404 can't be told from an engine's. */
  isOwnNotFound?(body: string): boolean;
  addressBearer: typeof addressBearer;
  whyRefused?: typeof refusalOf;
}

export function routerOf({ router }: ExposureSettings): Router {
  const isOwnNotFound = {
    traefik: (body: string) => body === '404 page not found\n',
    'ingress-nginx': (body: string) => /<center>nginx<|default backend/.test(body),
    other: undefined,
  }[router.dialect];
  return { isOwnNotFound, addressBearer, whyRefused: refusalOf };
}

export function portDriverOf({ driver }: L4Settings): Driver {
  return DRIVERS[driver];
}

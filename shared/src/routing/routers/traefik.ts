import type { KubeObject } from '../../kube/object.ts';
import type { Match } from '../sites.ts';
import { type Dialect, ingress, type IngressContext, pathTo } from './ingress-object.ts';
import { corsMiddleware, redirectMiddleware } from './middlewares.ts';
import type { RoutedSite } from './router.ts';

const ROUTER = 'traefik.ingress.kubernetes.io/router';
/** Above the length of any rule, which is a router's priority by default. */
const PRIORITY = 1000;

export const traefik: Dialect = {
  annotations(route, { path }, context) {
    return {
      [`${ROUTER}.priority`]: String(PRIORITY + path.length),
      ...(context.exposure.tls.mode !== 'none' && { [`${ROUTER}.tls`]: 'true' }),
      ...through(corsMiddleware(context.exposure, route), context),
    };
  },
  paths: segments,
  objects(sites, context) {
    const cors = sites.flatMap(({ routes }) =>
      routes.flatMap((route) => corsMiddleware(context.exposure, route) ?? []),
    );
    return [...cors, ...redirects(sites, context)];
  },
};

/** Traefik's prefixes are of characters, so `/api` alone would take `/apis` too. */
function segments(match: Match): Match[] {
  if (match.exact || match.path === '/') return [match];
  return [
    { path: match.path, exact: true },
    { path: `${match.path}/`, exact: false },
  ];
}

/**
 * A router with TLS ignores plain HTTP, so each host gets a second one. An entry point with TLS serves that one over
 * HTTPS too, where it redirects nothing: it must lead to no more than the first does.
 */
function redirects(sites: RoutedSite[], context: IngressContext): KubeObject[] {
  const middleware = redirectMiddleware(context.exposure);
  if (!middleware || context.exposure.tls.mode === 'none') return [];
  const ingresses = sites.map(({ name, host, routes }) =>
    ingress(context, {
      name: `slipway-${name}-redirect`,
      annotations: through(middleware, context),
      host,
      paths: routes.flatMap((route) => route.matches.flatMap(segments).map((match) => pathTo(route, match))),
    }),
  );
  return [middleware, ...ingresses];
}

function through(middleware: KubeObject | undefined, { namespace }: IngressContext): Record<string, string> {
  if (!middleware) return {};
  // Traefik joins namespace and name, and folds runs of hyphens.
  const name = `${namespace}-${middleware.metadata.name}`.replace(/-+/g, '-');
  return { [`${ROUTER}.middlewares`]: `${name}@kubernetescrd` };
}

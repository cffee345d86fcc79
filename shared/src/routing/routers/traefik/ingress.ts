import type { KubeObject } from '../../../kube/object.ts';
import type { PathMatch } from '../../../model/shared-gate.ts';
import type { RouteContext, RoutedHost } from '../../router.ts';
import { type IngressDialect, ingressObject, pathTo } from '../ingress/routes.ts';
import { corsMiddleware, redirectMiddleware } from './middlewares.ts';

const ROUTER = 'traefik.ingress.kubernetes.io/router';
/** Above the length of any rule, which is a router's priority by default. */
const PRIORITY = 1000;
const FALLBACK_PRIORITY = 1;

export const ingressDialect: IngressDialect = {
  annotations(route, { path }, context) {
    return {
      [`${ROUTER}.priority`]: String(route.isFallback ? FALLBACK_PRIORITY + 1 : PRIORITY + path.length),
      ...(context.exposure.tls.mode !== 'none' && { [`${ROUTER}.tls`]: 'true' }),
      ...through(corsMiddleware(context.exposure, route), context),
    };
  },
  paths: segments,
  objects(hosts, context) {
    const cors = hosts.flatMap(({ routes }) =>
      routes.flatMap((route) => corsMiddleware(context.exposure, route) ?? []),
    );
    return [...cors, ...redirects(hosts, context)];
  },
};

/** Traefik's prefixes are of characters, so `/api` alone would take `/apis` too. */
function segments(match: PathMatch): PathMatch[] {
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
function redirects(hosts: RoutedHost[], context: RouteContext): KubeObject[] {
  const middleware = redirectMiddleware(context.exposure);
  if (!middleware || context.exposure.tls.mode === 'none') return [];
  const ingresses = hosts.map(({ name, hostname, routes }) =>
    ingressObject(context, {
      name: `slipway-${name}-redirect`,
      annotations: {
        ...through(middleware, context),
        ...(routes[0]?.isFallback && { [`${ROUTER}.priority`]: String(FALLBACK_PRIORITY) }),
      },
      hostname,
      paths: routes.flatMap((route) => route.matches.flatMap(segments).map((match) => pathTo(route, match))),
    }),
  );
  return [middleware, ...ingresses];
}

function through(middleware: KubeObject | undefined, { namespace }: RouteContext): Record<string, string> {
  if (!middleware) return {};
  // Traefik joins namespace and name, and folds runs of hyphens.
  const name = `${namespace}-${middleware.metadata.name}`.replace(/-+/g, '-');
  return { [`${ROUTER}.middlewares`]: `${name}@kubernetescrd` };
}

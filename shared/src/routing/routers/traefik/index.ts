import parse from 'parse-duration';
import { argumentValue, findControllerService, type RoutingFacts } from '../../facts.ts';
import type { Router } from '../../router.ts';
import { gatewaysIn } from '../gateway/detect.ts';
import { gatewayRouter } from '../gateway/index.ts';
import { ingressRouter } from '../ingress/index.ts';
import { certificateHolder } from '../ingress/routes.ts';
import { ingressDialect } from './ingress.ts';
import { corsMiddleware, MIDDLEWARE } from './middlewares.ts';
import { PORT_ROUTES, ports } from './ports.ts';

const dialect = 'traefik';

const byIngress = ingressRouter(
  { dialect, matches: (name) => name === 'traefik.io/ingress-controller' },
  ingressDialect,
);

const byGateway = gatewayRouter(
  { dialect, matches: (name) => name === 'traefik.io/gateway-controller', listenerPort, mergesGateways: true },
  {
    // A GRPCRoute for the method `Get` also lets `GetAll` through.
    takesGrpcRoute: ({ matches }) => !matches.some(({ exact }) => exact),
    cors(route, exposure) {
      const middleware = corsMiddleware(exposure, route)!;
      const extensionRef = { group: MIDDLEWARE.group, kind: MIDDLEWARE.kind, name: middleware.metadata.name };
      return { filter: { type: 'ExtensionRef', extensionRef }, objects: [middleware] };
    },
  },
);

/** Traefik serves Ingresses and the Gateway API alike. */
export const traefik: Router[] = [
  {
    ...asTraefik(byIngress),
    // Traefik offers the certificate of any Ingress to every host that it fits.
    installationObjects: certificateHolder,
    notes: (exposure, systemNamespace) => [
      ...byIngress.notes(exposure, systemNamespace),
      ...(exposure.served.Middleware
        ? []
        : ["Traefik's Middleware definition is missing, so there is no CORS and no redirect to HTTPS."]),
    ],
  },
  asTraefik(byGateway),
];

function asTraefik(standard: Router): Router {
  return {
    ...standard,
    serviceName: 'traefik',
    // Each provider may batch changes too, before Traefik batches those of all.
    delay: (args) =>
      durationOf(argumentValue(args, 'providers.providersthrottleduration') ?? '2s') +
      durationOf(argumentValue(args, `providers.kubernetes${standard.kind}.throttleduration`) ?? '0'),
    lacks: ({ served }) =>
      served.Middleware
        ? {}
        : { cors: "needs Traefik's Middleware definition, which the cluster lacked when Slipway was installed." },
    serviceAnnotations: ({ isGrpc }): Record<string, string> =>
      isGrpc ? { 'traefik.ingress.kubernetes.io/service.serversscheme': 'h2c' } : {},
    ports,
    writes: [...standard.writes, MIDDLEWARE, ...PORT_ROUTES],
    annotationKeys: {
      steering: 'traefik',
      written: 'traefik[.]ingress[.]kubernetes[.]io/router[.](priority|tls|middlewares)',
    },
    // A provider builds its whole configuration afresh for each change.
    appliesChangesInOrder: true,
    isOwnNotFound: (body) => body === '404 page not found\n',
  };
}

/** Traefik reads a bare number as seconds. */
function durationOf(text: string): number {
  return parse(/^\d+$/.test(text) ? `${text}s` : text) ?? 0;
}

/** Traefik takes a listener's port for that of an entry point, which its chart puts on 8000 and 8443. */
function listenerPort(facts: RoutingFacts, className: string, protocol: 'HTTP' | 'HTTPS'): number {
  const [outside, inChart] = protocol === 'HTTP' ? [80, 8000] : [443, 8443];
  const target = findControllerService(facts, 'traefik')?.spec?.ports?.find(({ port }) => port === outside)?.targetPort;
  const sibling = gatewaysIn(facts)
    .flatMap(({ spec }) => (spec.gatewayClassName === className ? spec.listeners : []))
    .find((listener) => listener.protocol === protocol);
  return sibling?.port ?? (typeof target === 'number' ? target : inChart);
}

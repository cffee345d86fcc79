import * as z from 'zod';

/** Traefik's default, and the guess for a router that Slipway doesn't know. */
export const USUAL_DELAY = 2_000;

const port = z.int().min(1).max(65_535);
const pairs = z.record(z.string(), z.string());
const place = z.object({ namespace: z.string(), name: z.string() });

const ingress = z.object({
  kind: z.literal('ingress'),
  className: z.string().optional(),
  dialect: z.enum(['traefik', 'ingress-nginx', 'other']),
});

const listener = z.object({ name: z.string(), port });

const gateway = place.extend({
  kind: z.literal('gateway'),
  className: z.string(),
  dialect: z.enum(['traefik', 'other']),
  /** Whether `install` made it. */
  own: z.boolean(),
  http: listener.optional(),
  https: listener.optional(),
});

const tls = z.discriminatedUnion('mode', [
  z.object({ mode: z.literal('none') }),
  /** `secret` is in the system namespace. Without one, the router already has the certificate. */
  z.object({ mode: z.literal('wildcard'), secret: z.string().optional() }),
  z.object({ mode: z.literal('cert-manager'), issuer: z.string() }),
  z.object({ mode: z.literal('supplied') }),
]);

const l4 = z.object({
  driver: z.enum(['traefik', 'ingress-nginx']),
  /** Where the router's pods are, and so the shared Service. */
  namespace: z.string(),
  selector: pairs,
  from: port,
  to: port,
  service: z.string().default('slipway-ports'),
  annotations: pairs.default({}),
  /** Keep the Service, and so its address, when it has no ports. */
  keep: z.boolean().default(false),
  /** A name for the Service's address. */
  host: z.string().optional(),
  /** ingress-nginx's ConfigMaps, in its namespace. */
  configMaps: z.object({ tcp: z.string(), udp: z.string() }).default({ tcp: 'tcp-services', udp: 'udp-services' }),
});

export const exposureSettingsSchema = z.object({
  domain: z.string(),
  /** The router's ports as clients see them. */
  httpPort: port.default(80),
  httpsPort: port.default(443),
  router: z.discriminatedUnion('kind', [ingress, gateway]).default({ kind: 'ingress', dialect: 'other' }),
  /** The Service in front of the router's pods. */
  routerService: place.optional(),
  /** The milliseconds that the router may take to act on a change: as its arguments show, and as the operator says. */
  routerDelay: z.object({ found: z.number().default(USUAL_DELAY), chosen: z.number().optional() }).prefault({}),
  /** For every route. */
  annotations: pairs.default({}),
  grpcAnnotations: pairs.default({}),
  tls: tls.default({ mode: 'none' }),
  /** A private authority's certificate, for checking URLs. */
  ca: z.string().optional(),
  dns: z.enum(['wildcard', 'external-dns']).default('wildcard'),
  /** For an endpoint that names none. */
  access: z.enum(['unlisted', 'public', 'token']).optional(),
  l4: l4.optional(),
  /** API versions by kind, of the custom kinds that the cluster served at installation. */
  served: pairs.default({}),
});

export type ExposureSettings = z.output<typeof exposureSettingsSchema>;
export type GatewaySettings = z.output<typeof gateway>;
export type IngressSettings = z.output<typeof ingress>;
export type L4Settings = z.output<typeof l4>;

/** Whether each host has a certificate of its own, rather than none or a wildcard. */
export function hasHostCertificates({ tls }: Pick<ExposureSettings, 'tls'>): boolean {
  return tls.mode === 'cert-manager' || tls.mode === 'supplied';
}

/** The milliseconds that the router may take to act on a change. */
export function routerDelayOf({ routerDelay }: ExposureSettings): number {
  return routerDelay.chosen ?? routerDelay.found;
}

import * as z from 'zod';

/** The guess, in milliseconds, for a router whose delay Slipway can't work out. */
const USUAL_DELAY = 2_000;

const port = z.int().min(1).max(65_535);
const pairs = z.record(z.string(), z.string());
const place = z.object({ namespace: z.string(), name: z.string() });

/** Which router serves the previews. Its module in routing/routers adds the fields that are its own. */
const router = z.looseObject({ kind: z.string(), dialect: z.string(), className: z.string() }).partial();

const tls = z.discriminatedUnion('mode', [
  z.object({ mode: z.literal('none') }),
  /** `secret` is in the system namespace. Without one, the router already has the certificate. */
  z.object({ mode: z.literal('wildcard'), secret: z.string().optional() }),
  z.object({ mode: z.literal('cert-manager'), issuer: z.string() }),
  z.object({ mode: z.literal('supplied') }),
]);

/** The pool of TCP and UDP ports. The driver adds the fields that are its own. */
const l4 = z.looseObject({
  driver: z.string(),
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
});

export const exposureSettingsSchema = z.object({
  domain: z.string(),
  /** The router's ports as clients see them. */
  httpPort: port.default(80),
  httpsPort: port.default(443),
  router: router.default({}),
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
  access: z.enum(['unlisted', 'public', 'token', 'team']).optional(),
  l4: l4.optional(),
  /** API versions by kind, of the custom kinds that the cluster served at installation. */
  served: pairs.default({}),
});

export type ExposureSettings = z.output<typeof exposureSettingsSchema>;
export type RouterSettings = z.output<typeof router>;
export type L4Settings = z.output<typeof l4>;

/** Whether each host has a certificate of its own, rather than none or a wildcard. */
export function hasHostCertificates({ tls }: Pick<ExposureSettings, 'tls'>): boolean {
  return tls.mode === 'cert-manager' || tls.mode === 'supplied';
}

/** The milliseconds that the router may take to act on a change. */
export function routerDelayOf({ routerDelay }: ExposureSettings): number {
  return routerDelay.chosen ?? routerDelay.found;
}

import type { ExposureSettings } from '../../../config/exposure-settings.ts';
import type { KubeObject } from '../../../kube/object.ts';
import type { Route, RoutingKind } from '../../router.ts';

/** Traefik has neither an annotation nor a Gateway API filter for CORS, nor an annotation for a redirect. */
export const MIDDLEWARE: RoutingKind = {
  kind: 'Middleware',
  group: 'traefik.io',
  plural: 'middlewares',
  policy: {
    name: 'middlewares',
    validations: () => [
      {
        expression: "object.spec.all(key, key in ['headers', 'redirectScheme'])",
        message: "A preview's Middleware may only set headers or redirect.",
      },
    ],
  },
};

export function corsMiddleware(exposure: ExposureSettings, { name, cors }: Route): KubeObject | undefined {
  return (
    cors &&
    middleware(exposure, `slipway-cors-${name}`, {
      headers: {
        accessControlAllowOriginList: cors.origins,
        accessControlAllowMethods: cors.methods,
        accessControlAllowHeaders: cors.headers,
        accessControlExposeHeaders: cors.exposeHeaders,
        accessControlAllowCredentials: cors.credentials,
        accessControlMaxAge: cors.maxAge,
        addVaryHeader: true,
      },
    })
  );
}

export function redirectMiddleware(exposure: ExposureSettings): KubeObject | undefined {
  return middleware(exposure, 'slipway-redirect', {
    redirectScheme: { scheme: 'https', port: String(exposure.httpsPort), permanent: true },
  });
}

function middleware(exposure: ExposureSettings, name: string, spec: object): KubeObject | undefined {
  const apiVersion = exposure.served.Middleware;
  return apiVersion ? { apiVersion, kind: MIDDLEWARE.kind, metadata: { name }, spec } : undefined;
}

import type { KubeObject } from '../../kube/object.ts';
import { servedType } from '../kinds.ts';
import type { ExposureSettings } from '../../config/exposure-settings.ts';
import type { Route } from './router.ts';

// Traefik has neither an annotation nor a Gateway API filter for these.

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
  const type = servedType(exposure, 'Middleware');
  return type && { ...type, metadata: { name }, spec };
}

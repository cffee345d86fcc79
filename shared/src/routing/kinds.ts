import type { ObjectType } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import type { ExposureSettings } from '../config/exposure-settings.ts';

const GATEWAY_API = 'gateway.networking.k8s.io';
const TRAEFIK = 'traefik.io';

/** The custom kinds that exposure writes into an environment. */
export const CUSTOM_KINDS = {
  HTTPRoute: { group: GATEWAY_API, plural: 'httproutes' },
  GRPCRoute: { group: GATEWAY_API, plural: 'grpcroutes' },
  Gateway: { group: GATEWAY_API, plural: 'gateways' },
  Middleware: { group: TRAEFIK, plural: 'middlewares' },
  IngressRouteTCP: { group: TRAEFIK, plural: 'ingressroutetcps' },
  IngressRouteUDP: { group: TRAEFIK, plural: 'ingressrouteudps' },
} as const;

export type CustomKind = keyof typeof CUSTOM_KINDS;

export function servedType({ served }: Pick<ExposureSettings, 'served'>, kind: CustomKind): ObjectType | undefined {
  const apiVersion = served[kind];
  return apiVersion ? { apiVersion, kind } : undefined;
}

/** Every kind that can lead traffic to an environment. It may have been deployed under an earlier router. */
export function routeTypes(exposure: ExposureSettings): (ObjectType & { plural: string })[] {
  const custom = (['HTTPRoute', 'GRPCRoute', 'IngressRouteTCP', 'IngressRouteUDP'] as const).flatMap((kind) => {
    const type = servedType(exposure, kind);
    return type ? [{ ...type, plural: CUSTOM_KINDS[kind].plural }] : [];
  });
  return [{ ...TYPES.ingress, plural: 'ingresses' }, ...custom];
}

import type { ExposureSettings, L4Settings } from '../../config/exposure-settings.ts';
import { ConflictError } from '../../model/errors.ts';
import type { PortDriver, Router } from '../router.ts';
import { awsLoadBalancer } from './aws-load-balancer/index.ts';
import { cilium } from './cilium/index.ts';
import { envoyGateway } from './envoy-gateway/index.ts';
import { gateway } from './gateway/index.ts';
import { gke } from './gke/index.ts';
import { ingressNginx } from './ingress-nginx/index.ts';
import { ingress } from './ingress/index.ts';
import { istio } from './istio/index.ts';
import { openshift } from './openshift/index.ts';
import { traefik } from './traefik/index.ts';

/** `install` takes the first that fits. So GKE's ingress, which has no IngressClass, comes first, and the two that fit any controller last. */
export const ROUTERS: Router[] = [
  ...gke,
  ...traefik,
  ingressNginx,
  awsLoadBalancer,
  openshift,
  envoyGateway,
  istio,
  cilium,
  ingress,
  gateway,
];

/** For a cluster that shows no sign of any router. */
export const DEFAULT_ROUTER = ingress;

export function routerOf({ router }: Pick<ExposureSettings, 'router'>): Router {
  if (!router.kind) return DEFAULT_ROUTER;
  const found = ROUTERS.find(({ kind, dialect }) => kind === router.kind && dialect === router.dialect);
  if (!found) throw unknown(`the router ${router.kind} (${router.dialect})`);
  return found;
}

export function portDrivers(): PortDriver[] {
  return [...new Set(ROUTERS.flatMap(({ ports }) => ports ?? []))];
}

export function portDriverOf({ driver }: Pick<L4Settings, 'driver'>): PortDriver {
  const found = portDrivers().find(({ name }) => name === driver);
  if (!found) throw unknown(`${driver} for TCP and UDP`);
  return found;
}

function unknown(what: string): Error {
  return new ConflictError(`The installation uses ${what}, which this version of Slipway does not know. Upgrade it.`);
}

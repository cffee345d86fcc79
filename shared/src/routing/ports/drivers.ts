import type { L4Settings } from '../../config/exposure-settings.ts';
import type { Driver } from './driver.ts';
import { ingressNginx } from './ingress-nginx.ts';
import { traefik } from './traefik.ts';

export const DRIVERS: Record<L4Settings['driver'], Driver> = { traefik, 'ingress-nginx': ingressNginx };

import type { Router } from '../../router.ts';
import { gkeGateway } from './gateway.ts';
import { gkeIngress } from './ingress.ts';

/** Google Cloud's load balancers. Both check each backend's health by `GET /`, and take nothing but a 200 for it. */
export const gke: Router[] = [gkeIngress, gkeGateway];

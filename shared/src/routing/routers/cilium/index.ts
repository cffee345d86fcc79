import type { Router } from '../../router.ts';
import { gatewayRouter } from '../gateway/index.ts';

const standard = gatewayRouter({
  dialect: 'cilium',
  matches: (name) => name === 'io.cilium/gateway-controller',
  putsServiceBesideGateway: true,
});

export const cilium: Router = { ...standard, annotationKeys: { steering: 'cilium' } };

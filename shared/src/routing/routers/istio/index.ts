import type { Router } from '../../router.ts';
import { gatewayRouter } from '../gateway/index.ts';

const standard = gatewayRouter({
  dialect: 'istio',
  matches: (name) => name === 'istio.io/gateway-controller',
  putsServiceBesideGateway: true,
});

export const istio: Router = { ...standard, annotationKeys: { steering: 'istio[.]io' } };

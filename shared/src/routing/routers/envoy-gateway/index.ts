import { gatewayRouter } from '../gateway/index.ts';

export const envoyGateway = gatewayRouter(
  { dialect: 'envoy-gateway', matches: (name) => name === 'gateway.envoyproxy.io/gatewayclass-controller' },
  {
    // Envoy ends every request after 15 s, streams too. Only an HTTPRoute can lift that, so gRPC gets one as well.
    rule: { timeouts: { request: '0s' } },
    takesGrpcRoute: () => false,
  },
);

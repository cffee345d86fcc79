import type { Dialect } from './ingress-object.ts';

/** It redirects to HTTPS by itself wherever an Ingress has a `tls` section. */
export const ingressNginx: Dialect = {
  annotations({ isGrpc, cors }) {
    const values = {
      // The default of 60 s would cut quiet WebSockets and streams.
      'proxy-read-timeout': '3600',
      'proxy-send-timeout': '3600',
      ...(isGrpc && { 'backend-protocol': 'GRPC' }),
      ...(cors && {
        'enable-cors': 'true',
        'cors-allow-origin': cors.origins.join(','),
        'cors-allow-methods': cors.methods.join(','),
        'cors-allow-headers': cors.headers.join(','),
        'cors-expose-headers': cors.exposeHeaders.join(','),
        'cors-allow-credentials': String(cors.credentials),
        'cors-max-age': String(cors.maxAge),
      }),
    };
    return Object.fromEntries(
      Object.entries(values).flatMap(([key, value]) => (value ? [[`nginx.ingress.kubernetes.io/${key}`, value]] : [])),
    );
  },
};

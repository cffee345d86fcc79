import { argumentValue } from '../../facts.ts';
import type { Route, Router } from '../../router.ts';
import { ingressRouter } from '../ingress/index.ts';
import { ports } from './ports.ts';

const standard = ingressRouter(
  { dialect: 'ingress-nginx', matches: (name) => name === 'k8s.io/ingress-nginx' },
  { annotations },
);

/** It redirects to HTTPS by itself wherever an Ingress has a `tls` section. */
export const ingressNginx: Router = {
  ...standard,
  serviceName: 'ingress-nginx',
  // The controller syncs at a limited rate, and nginx's workers fetch the result once a second.
  delay: (args) => Math.round(1_000 / (Number(argumentValue(args, 'sync-rate-limit')) || 0.3)) + 1_000,
  notes: (exposure, systemNamespace) => [
    ...standard.notes(exposure, systemNamespace),
    ...(exposure.tls.mode === 'wildcard' && exposure.tls.secret
      ? [`Start ingress-nginx with --default-ssl-certificate=${systemNamespace}/${exposure.tls.secret}.`]
      : []),
  ],
  lacks: ({ tls }) =>
    tls.mode === 'none'
      ? { grpc: 'is grpc, which ingress-nginx serves only with TLS, and this cluster has none. Use "tcp".' }
      : {},
  ports,
  annotationKeys: {
    steering: 'nginx',
    written: 'nginx[.]ingress[.]kubernetes[.]io/(proxy-(read|send)-timeout|backend-protocol|enable-cors|cors-[a-z-]+)',
  },
  isOwnNotFound: (body) => /<center>nginx<|default backend/.test(body),
};

function annotations({ isGrpc, cors }: Route): Record<string, string> {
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
}

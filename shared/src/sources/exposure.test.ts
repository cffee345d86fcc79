import { expect, test } from '@jest/globals';
import { exposeSchema } from '../config/expose.ts';
import { suggestExposure } from './exposure.ts';

const service = (name: string, spec = {}) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name },
  spec: { selector: { app: name }, ports: [{ port: 80 }], ...spec },
});
const route = (apiVersion: string, kind: string, spec: unknown, annotations = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'main', annotations },
  spec,
});
const rule = (host: string, ...paths: [string, string][]) => ({
  host,
  http: { paths: paths.map(([path, name]) => ({ path, backend: { service: { name, port: { number: 80 } } } })) },
});
const ingress = (rules: object[], annotations = {}) => route('networking.k8s.io/v1', 'Ingress', { rules }, annotations);

function suggest(...objects) {
  const result = suggestExposure([service('web'), service('api'), ...objects]);
  exposeSchema.parse(result.expose);
  return result;
}

const WEB_AND_API = { web: { service: 'web', port: 80 }, api: { service: 'api', port: 80, host: 'web', path: '/api' } };

test.each([
  [
    'an Ingress',
    ingress([rule('acme.com', ['/api/', 'api'], ['/', 'web']), rule('www.acme.com', ['/*', 'web'], ['/api', 'api'])]),
  ],
  [
    'an HTTPRoute',
    route('gateway.networking.k8s.io/v1', 'HTTPRoute', {
      rules: [
        { backendRefs: [{ name: 'web', port: 80 }] },
        { matches: [{ path: { value: '/api' } }], backendRefs: [{ name: 'api', port: 80 }] },
      ],
    }),
  ],
  [
    "Traefik's IngressRoute",
    route('traefik.io/v1alpha1', 'IngressRoute', {
      routes: [
        { match: 'Host(`acme.com`) && PathPrefix(`/api`)', services: [{ name: 'api', port: 80 }] },
        { match: 'Host(`acme.com`)', services: [{ name: 'web', port: 80 }] },
      ],
    }),
  ],
  [
    "Istio's VirtualService",
    route('networking.istio.io/v1', 'VirtualService', {
      gateways: ['main'],
      http: [
        { match: [{ uri: { prefix: '/api' } }], route: [{ destination: { host: 'api.prod' } }] },
        { route: [{ destination: { host: 'web' } }] },
      ],
    }),
  ],
])('%s gives one host with its paths', (_, object) => {
  expect(suggest(object)).toEqual({ expose: WEB_AND_API, caveats: [] });
});

test('a route that asks for a sign-in gives no open URL, and a rewritten path is pointed out', () => {
  const annotations = {
    'nginx.ingress.kubernetes.io/auth-type': 'basic',
    'nginx.ingress.kubernetes.io/rewrite-target': '/$2',
  };
  expect(suggest(ingress([rule('acme.com', ['/api(/|$)(.*)', 'api'])], annotations))).toEqual({
    expose: { api: { service: 'api', port: 80, path: '/api', access: 'token' } },
    caveats: [expect.stringContaining('rewrites /api')],
  });
});

test("without a usable route, a published Service's web port counts, and a database's does not", () => {
  const published = [
    service('shop', { type: 'LoadBalancer' }),
    service('db', { type: 'NodePort', ports: [{ port: 5432 }] }),
  ];
  const unusable = [
    route('networking.k8s.io/v1', 'Ingress', { rules: 'all' }),
    ingress([rule('acme.com', ['/', 'gone'])]),
  ];
  expect(suggest(...published, ...unusable).expose).toEqual({ shop: { service: 'shop', port: 80 } });
});

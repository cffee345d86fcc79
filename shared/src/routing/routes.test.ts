import fc from 'fast-check';
import { describe, expect, test } from '@jest/globals';
import { targetOf } from '../kube/names.ts';
import type { PlanContext } from '../config/context.ts';
import { settingsSchema } from '../config/settings.ts';
import { reference } from '../config/references.ts';
import { planEndpoints } from './endpoints.ts';
import { hostnameOf } from './hosts.ts';
import type { Claims } from './ports.ts';
import { planRoutes } from './routes.ts';
import { exposeSchema } from '../config/expose.ts';

const targetFor = (pr: number, name?: string) =>
  targetOf({ systemNamespace: 'slipway-system' }, { repo: 'acme/shop', pr, name });
const settingsWith = (exposure: object, salt = 's') =>
  settingsSchema.parse({
    salt: salt.repeat(32),
    exposure: { domain: 'preview.example', access: 'unlisted', ...exposure },
  });
const ports = [
  { name: 'http', port: 80, targetPort: 8080 },
  { port: 9000 },
  { port: 5432 },
  { port: 53, protocol: 'UDP' },
];
const services = [
  { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec: { selector: { app: 'web' }, ports } },
  {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'away' },
    spec: { type: 'ExternalName', externalName: 'a.example' },
  },
];
const web = { service: 'web', port: 80 };
const rpc = { service: 'web', port: 9000, protocol: 'grpc' };
const nginx = { router: { kind: 'ingress', className: 'nginx', dialect: 'ingress-nginx' }, tls: { mode: 'wildcard' } };
const listeners = { http: { name: 'http', port: 80 }, https: { name: 'https', port: 443 } };
const gateway = {
  router: {
    kind: 'gateway',
    namespace: 'edge',
    name: 'edge',
    className: 'envoy',
    dialect: 'other',
    own: false,
    ...listeners,
  },
  served: Object.fromEntries(
    ['HTTPRoute', 'GRPCRoute', 'Gateway'].map((kind) => [kind, 'gateway.networking.k8s.io/v1']),
  ),
};
const certManager = { tls: { mode: 'cert-manager', issuer: 'acme' } };

function plan(expose: object, exposure: object = {}, claims: Claims = {}, secret = 'a-long-enough-secret') {
  const spec = { expose: exposeSchema.parse(expose), where: () => ({ file: 'slipway.yaml', line: 3 }) };
  const [target, settings] = [targetFor(1), settingsWith(exposure)];
  const context = {
    target,
    settings,
    commit: {},
    valueOf: () => secret,
    keep: () => 'k'.repeat(32),
  } as unknown as PlanContext;
  const endpoints = planEndpoints(spec, target, settings, claims);
  const objects = JSON.parse(JSON.stringify(planRoutes(spec, endpoints, services, claims, context).objects));
  return { endpoints, of: (kind: string) => objects.filter((object: { kind: string }) => object.kind === kind) };
}

describe('hosts', () => {
  test('a host is one valid label, and no two endpoints or environments share one', () => {
    const start = fc.stringMatching(/^[a-z][-a-z]{0,48}[a-z]$/);
    const access = fc.constantFrom('public' as const, 'unlisted' as const);
    fc.assert(
      fc.property(start, access, fc.string({ minLength: 1, maxLength: 80 }), (name, kind, label) => {
        const settings = settingsWith({});
        const hosts = [
          hostnameOf(name, kind, targetFor(1, label), settings),
          hostnameOf(`${name}x`, kind, targetFor(1, label), settings),
          hostnameOf(name, kind, targetFor(12, label), settings),
        ];
        expect(new Set(hosts).size).toBe(3);
        for (const host of hosts) expect(host).toMatch(/^[a-z][-a-z0-9]{0,61}[a-z0-9]\.preview\.example$/);
      }),
      { seed: 4 },
    );
  });

  test('an unlisted host takes the salt to work out, and a public one does not', () => {
    const under = (access: 'public' | 'unlisted') =>
      new Set(['a', 'b'].map((salt) => hostnameOf('web', access, targetFor(1), settingsWith({}, salt))));
    expect([under('unlisted').size, under('public').size]).toEqual([2, 1]);
  });

  test('where certificates publish the hosts, endpoints are gated by default', () => {
    expect(plan({ web }, { ...certManager, access: undefined }).endpoints.web!.access).toBe('token');
  });
});

describe('a config that cannot work is refused with its place', () => {
  const token = reference('secrets.T');
  test.each([
    [{ web, api: { ...web, host: 'web' } }, 'expose.api and expose.web both claim the path / on the host "web"'],
    [
      { a: { ...web, host: 'h', path: '/x/' }, b: { ...web, host: 'h', path: '/x' } },
      'expose.b and expose.a both claim the path /x',
    ],
    [{ web, rpc: { ...rpc, host: 'web' } }, 'Give one of them "methods" of its own'],
    [
      { web: { ...web, access: 'public' }, api: { ...web, host: 'web', path: '/a', access: 'token' } },
      'A host has one kind of access',
    ],
    [{ wbe: { port: 80 } }, 'expose.wbe.service is "wbe", which is no engine or Service. There are: web'],
    [{ web: { port: 81 } }, 'web has no such TCP port. It has: 80 (http), 9000'],
    [{ away: { port: 80 } }, 'selects no pods'],
    [{ web: { ...web, protocol: 'tcp' } }, 'this cluster has no pool of ports'],
    [{ web: { ...web, cors: { origins: '*' } } }, "can't be expressed to this cluster's ingress controller"],
    [{ web: { ...web, certificate: { cert: 'c', key: token } } }, 'this cluster serves no TLS'],
    [{ web: { ...web, token: 'written-in-the-repository' } }, 'must come from a secret'],
    [
      { web: { ...web, token }, api: { ...web, host: 'web', path: '/a', token: reference('secrets.U') } },
      'A host has one token',
    ],
  ])('%#: %j', (expose, message) => {
    expect(() => plan(expose)).toThrow(message);
    expect(() => plan(expose)).toThrow(/^slipway\.yaml:3: /);
  });

  test('an unset secret never opens the gate', () => {
    expect(() => plan({ web: { ...web, token } }, {}, {}, '')).toThrow('Is the secret set?');
  });

  test.each([
    { path: '/a`) || Host(`b' },
    { path: '/a/../b' },
    { path: 'api' },
    { host: 'bank.example' },
    { methods: ['a.B'] },
    { protocol: 'tcp', access: 'token' },
  ])('%j', (wrong) => {
    expect(exposeSchema.safeParse({ web: { ...web, ...wrong } }).success).toBe(false);
  });
});

describe('ingress-nginx', () => {
  const annotation = (name: string) => `nginx.ingress.kubernetes.io/${name}`;

  test('gRPC beside HTTP on one host leaves the HTTP as it is', () => {
    const [page, call] = plan({ web, rpc: { ...rpc, host: 'web', methods: 'demo.Echo/Say' } }, nginx).of('Ingress');
    expect(page.metadata.annotations).not.toHaveProperty([annotation('backend-protocol')]);
    expect(call.metadata.annotations[annotation('backend-protocol')]).toBe('GRPC');
    expect(call.spec.rules[0].http.paths).toMatchObject([{ path: '/demo.Echo/Say', pathType: 'Exact' }]);
  });

  test('under a wildcard, an Ingress asks for TLS and the namespace holds no key', () => {
    const { of, endpoints } = plan({ web }, nginx);
    expect(of('Ingress')[0].spec.tls).toEqual([{ hosts: [endpoints.web!.host] }]);
    expect(of('Secret')).toEqual([]);
  });

  test('CORS allows credentials only on request, against the default of the controller', () => {
    const [ingress] = plan({ web: { ...web, cors: { origins: ['https://A.example/page'] } } }, nginx).of('Ingress');
    expect(ingress.metadata.annotations).toMatchObject({
      [annotation('cors-allow-origin')]: 'https://a.example',
      [annotation('cors-allow-credentials')]: 'false',
    });
  });

  test('gRPC without TLS is refused', () => {
    expect(() => plan({ rpc }, { router: nginx.router })).toThrow('serves only with TLS');
  });
});

test("another controller gets the installation's annotations, and those for gRPC only there", () => {
  const [page, call] = plan(
    { web, rpc },
    { annotations: { 'lb.example/group': 'a' }, grpcAnnotations: { 'lb.example/h2': 'on' } },
  ).of('Ingress');
  expect(call.metadata.annotations).toMatchObject({ 'lb.example/group': 'a', 'lb.example/h2': 'on' });
  expect(Object.keys(page.metadata.annotations).filter((key) => key.startsWith('lb.'))).toEqual(['lb.example/group']);
});

test('another Gateway controller gets the standard CORS filter and method matches', () => {
  const { of } = plan({ web: { ...web, cors: { origins: '*' } }, rpc: { ...rpc, methods: ['a.B', 'a.C/D'] } }, gateway);
  expect(of('HTTPRoute')[0].spec.rules[0].filters).toMatchObject([
    { type: 'CORS', cors: { allowOrigins: ['*'], maxAge: 600 } },
  ]);
  expect(of('GRPCRoute')[0].spec.rules[0].matches).toEqual([
    { method: { type: 'Exact', service: 'a.B' } },
    { method: { type: 'Exact', service: 'a.C', method: 'D' } },
  ]);
});

describe('cert-manager', () => {
  const ISSUER = 'cert-manager.io/cluster-issuer';

  test('one Ingress of a host asks for the certificate, all use it, and the challenge gets in', () => {
    const { of } = plan({ web, api: { ...web, host: 'web', path: '/api' } }, { ...nginx, ...certManager });
    expect(of('Ingress')).toMatchObject([
      { metadata: { annotations: { [ISSUER]: 'acme' } } },
      { spec: { tls: [{ secretName: 'slipway-tls-web' }] } },
    ]);
    expect(of('Ingress')[1].metadata.annotations).not.toHaveProperty([ISSUER]);
    expect(of('NetworkPolicy').at(-1).spec).toMatchObject({
      podSelector: { matchLabels: { 'acme.cert-manager.io/http01-solver': 'true' } },
      ingress: [{ ports: [{ port: 8089 }] }],
    });
  });

  test("a host's Gateway has all that cert-manager requires of a listener", () => {
    const { of, endpoints } = plan({ web }, { ...gateway, ...certManager });
    const tls = { mode: 'Terminate', certificateRefs: [{ group: '', kind: 'Secret', name: 'slipway-tls-web' }] };
    expect(of('Gateway')).toMatchObject([
      {
        metadata: { annotations: { [ISSUER]: 'acme' } },
        spec: { listeners: [{ protocol: 'HTTP' }, { hostname: endpoints.web!.host, tls }] },
      },
    ]);
  });
});

test('external-dns is told to skip a route only under a wildcard record', () => {
  const controller = (dns: string) =>
    plan({ web }, { dns }).of('Ingress')[0].metadata.annotations['external-dns.kubernetes.io/controller'];
  expect([controller('wildcard'), controller('external-dns')]).toEqual(['none', undefined]);
});

test('only the exposed port is opened to the outside', () => {
  expect(plan({ web }).of('NetworkPolicy')).toMatchObject([
    { spec: { podSelector: { matchLabels: { app: 'web' } }, ingress: [{ ports: [{ port: 8080 }] }] } },
  ]);
});

test('behind a gate, neither the route nor an open port leads to the engine', () => {
  const { of } = plan({ web: { ...web, access: 'token' } });
  const { matchLabels } = of('Deployment')[0].spec.selector;
  const front = of('Service').find(
    ({ metadata }: { metadata: { name: string } }) =>
      metadata.name === of('Ingress')[0].spec.rules[0].http.paths[0].backend.service.name,
  );
  expect(front.spec.selector).toEqual(matchLabels);
  expect(of('NetworkPolicy')).toMatchObject([{ spec: { podSelector: { matchLabels } } }]);
});

test('an endpoint of a known protocol has a line to copy', () => {
  const l4 = { driver: 'ingress-nginx', namespace: 'edge', selector: {}, from: 1, to: 9 };
  const expose = {
    rpc,
    sql: { ...web, port: 5432, protocol: 'tcp' },
    names: { ...web, port: 53, protocol: 'udp' },
    plain: { ...web, protocol: 'tcp' },
  };
  const at = (protocol: 'tcp' | 'udp', port: number) => ({ protocol, port, host: '2001:db8::1' });
  const { endpoints } = plan(expose, { l4 }, { sql: at('tcp', 1), names: at('udp', 1), plain: at('tcp', 2) });
  expect(Object.values(endpoints).map(({ command }) => command)).toEqual([
    `grpcurl -plaintext ${endpoints.rpc!.host}:80 list`,
    'psql -h 2001:db8::1 -p 1 -U postgres',
    'dig @2001:db8::1 -p 1',
    undefined,
  ]);
  expect(endpoints.sql!.url).toBe('tcp://[2001:db8::1]:1');
});

describe("platforms' routers", () => {
  const byIngress = (className: string, dialect: string, more = {}) => ({
    router: { kind: 'ingress', className, dialect },
    ...more,
  });
  const byGateway = (dialect: string, served = {}) => ({
    router: { ...gateway.router, dialect },
    served: { ...gateway.served, ...served },
  });
  const twoPaths = { web, api: { ...web, host: 'web', path: '/api' } };

  test("AWS's controller gets pods as targets, one load balancer, and the longer path first", () => {
    const [root, api] = plan(twoPaths, byIngress('alb', 'aws-load-balancer', { tls: { mode: 'wildcard' } }))
      .of('Ingress')
      .map(
        ({ metadata }) =>
          (key: string) =>
            metadata.annotations[`alb.ingress.kubernetes.io/${key}`],
      );
    expect([root('target-type'), root('success-codes'), root('ssl-redirect')]).toEqual(['ip', '200-499', '443']);
    expect(api('group.name')).toBe(root('group.name'));
    expect(Number(api('group.order'))).toBeLessThan(Number(root('group.order')));
  });

  test("GKE's ingress gets one Ingress for a host, with its class in the annotation", () => {
    const { of } = plan(twoPaths, byIngress('gce', 'gke'));
    expect(of('Ingress')).toHaveLength(1);
    expect(of('Ingress')[0].metadata.annotations['kubernetes.io/ingress.class']).toBe('gce');
    expect(of('Ingress')[0].spec).toEqual({
      rules: [expect.objectContaining({ http: { paths: [expect.anything(), expect.anything()] } })],
    });
  });

  test("GKE's Gateway checks each Service once, by its port, and gets gRPC as an HTTPRoute", () => {
    const { of } = plan({ ...twoPaths, rpc }, byGateway('gke', { HealthCheckPolicy: 'networking.gke.io/v1' }));
    expect(of('HealthCheckPolicy').map(({ spec }) => [spec.targetRef.name, spec.default.config.type])).toEqual([
      ['web', 'TCP'],
      ['slipway-to-rpc', 'TCP'],
    ]);
    expect(of('GRPCRoute')).toEqual([]);
  });

  test('OpenShift gets a tls section only with a Secret, without which it would make no Route', () => {
    const [wildcard] = plan({ web }, byIngress('default', 'openshift', { tls: { mode: 'wildcard' } })).of('Ingress');
    expect(wildcard.spec.tls).toBeUndefined();
    expect(wildcard.metadata.annotations['route.openshift.io/termination']).toBe('edge');
    const [issued] = plan({ web }, byIngress('default', 'openshift', certManager)).of('Ingress');
    expect(issued.spec.tls[0].secretName).toBe('slipway-tls-web');
  });

  test('Envoy Gateway is told not to end streams, those of gRPC too', () => {
    const routes = plan({ web, rpc }, byGateway('envoy-gateway')).of('HTTPRoute');
    expect(routes.map(({ spec }) => spec.rules[0].timeouts)).toEqual([{ request: '0s' }, { request: '0s' }]);
  });
});

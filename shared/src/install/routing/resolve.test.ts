import { expect, test } from '@jest/globals';
import type { Cluster } from '../../kube/cluster.ts';
import { KubeError } from '../../kube/errors.ts';
import { type ExposureOptions, resolveExposure } from './resolve.ts';
import type { ExposureSettings } from '../../config/exposure-settings.ts';

const domain = 'preview.example';
const ingressClass = (name: string, controller: string) => ({
  kind: 'IngressClass',
  metadata: { name },
  spec: { controller },
});
const gatewayClass = {
  kind: 'GatewayClass',
  metadata: { name: 'envoy' },
  spec: { controllerName: 'envoy.example/controller' },
};
const classOf = (controllerName: string) => ({ ...gatewayClass, spec: { controllerName } });
const gateway = (name: string, from: string, hostname?: string) => ({
  kind: 'Gateway',
  metadata: { namespace: 'edge', name },
  spec: {
    gatewayClassName: 'envoy',
    listeners: [{ name: 'plain', port: 80, protocol: 'HTTP', hostname, allowedRoutes: { namespaces: { from } } }],
  },
});
const nginx = [
  ingressClass('nginx', 'k8s.io/ingress-nginx'),
  {
    kind: 'Service',
    metadata: { namespace: 'edge', name: 'ingress-nginx-controller-admission' },
    spec: { selector: { a: 'b' }, ports: [{ port: 443 }] },
  },
  {
    kind: 'Service',
    metadata: { namespace: 'edge', name: 'ingress-nginx-controller' },
    spec: { type: 'LoadBalancer', selector: { app: 'nginx' }, ports: [{ port: 80 }] },
    status: { loadBalancer: { ingress: [{ hostname: 'lb.cloud.example' }] } },
  },
  { kind: 'Pod', spec: { containers: [{ args: ['--tcp-services-configmap=$(POD_NAMESPACE)/ingress-nginx-tcp'] }] } },
];

function resolve(objects: { kind: string }[], options: ExposureOptions, previous?: ExposureSettings) {
  const client = {
    get: async () => undefined,
    list: async ({ kind }: { kind: string }) => ({ items: objects.filter((object) => object.kind === kind) }),
    resource: async () => ({}),
    async request({ path }: { path: string }) {
      if (!path.includes('gateway') || !objects.some(({ kind }) => kind === 'GatewayClass'))
        throw new KubeError(404, {});
      return { versions: [{ groupVersion: 'gateway.networking.k8s.io/v1beta1' }] };
    },
  };
  return resolveExposure({ client, systemNamespace: 'slipway-system' } as unknown as Cluster, options, previous);
}

test("ingress-nginx is found with its pods and its chart's ConfigMap, and the DNS record is named", async () => {
  const { exposure, notes } = await resolve(nginx, { domain: '*.Preview.Example.', l4Ports: '20000-20009' });
  expect(exposure).toMatchObject({
    domain,
    router: { kind: 'ingress', className: 'nginx', dialect: 'ingress-nginx' },
    l4: {
      driver: 'ingress-nginx',
      namespace: 'edge',
      selector: { app: 'nginx' },
      configMaps: { tcp: 'ingress-nginx-tcp' },
    },
  });
  expect(notes).toContain('Previews need this DNS record: *.preview.example CNAME lb.cloud.example');
});

test('a repeat keeps every setting that it does not name', async () => {
  const options = {
    domain,
    l4Ports: '1-9',
    l4Keep: true,
    tlsIssuer: 'acme',
    routeAnnotation: ['a/b=c=d'],
    httpPort: '8080',
  };
  const { exposure } = await resolve(nginx, options);
  expect(exposure.annotations).toEqual({ 'a/b': 'c=d' });
  expect((await resolve(nginx, {}, exposure)).exposure).toEqual(exposure);
  expect((await resolve(nginx, { l4: 'none', routeAnnotation: [''] }, exposure)).exposure).toEqual({
    ...exposure,
    l4: undefined,
    annotations: {},
  });
});

test('a cluster with only the Gateway API gets the Gateway that admits previews, at the served version', async () => {
  const gateways = [
    gateway('private', 'Same'),
    gateway('shop', 'All', '*.shop.example'),
    gateway('open', 'All', '*.example'),
  ];
  const { exposure, objects } = await resolve([gatewayClass, ...gateways], { domain });
  expect(exposure).toMatchObject({
    router: { name: 'open', own: false, http: { name: 'plain' } },
    served: { HTTPRoute: 'gateway.networking.k8s.io/v1beta1' },
  });
  expect(objects).toEqual([]);
});

test("without such a Gateway, Slipway makes one for its own environments' routes", async () => {
  const { objects } = await resolve([gatewayClass], { domain });
  const allowedRoutes = { namespaces: { selector: { matchLabels: { 'slipway.dev/installation': 'slipway-system' } } } };
  expect(objects).toMatchObject([
    { kind: 'Gateway', spec: { listeners: [{ port: 80, hostname: '*.preview.example', allowedRoutes }] } },
  ]);
});

test.each<[{ kind: string }[], ExposureOptions, string]>([
  [nginx, { domain: undefined }, 'Give --domain'],
  [nginx, { domain: 'https://preview.example' }, '--domain must be a DNS name'],
  [nginx, { l4Ports: '9-1' }, '--l4-ports must rise'],
  [nginx, { l4Ports: '1-5000' }, 'at most 1000 ports'],
  [nginx, { l4Keep: true }, '--l4-keep has no use without a pool'],
  [nginx, { l4: 'traefik' }, 'IngressRouteTCP'],
  [nginx, { router: 'gateway' }, 'no Gateway API controller'],
  [nginx, { ingressClass: 'ngnix' }, 'no ingress class "ngnix". Choose one with --ingress-class: nginx'],
  [nginx, { ingressDialect: 'ngnix' }, '--ingress-dialect must be one of'],
  [nginx, { l4: 'ngnix' }, '--l4 must be one of traefik, ingress-nginx, none'],
  [nginx, { router: 'ingress', gatewayClass: 'envoy' }, 'Give --router ingress or --gateway-class'],
  [[ingressClass('alb', 'ingress.k8s.aws/alb')], { tlsIssuer: 'acme' }, 'only from ACM'],
  [[classOf('istio.io/gateway-controller')], { tlsIssuer: 'acme' }, 'istio would make a LoadBalancer Service'],
  [[classOf('io.cilium/gateway-controller')], { tls: 'supplied' }, 'cilium would make a LoadBalancer Service'],
  [nginx, { tls: 'cert-manager' }, 'needs --tls-issuer'],
  [nginx, { tlsCert: 'text' }, 'go together'],
  [nginx, { tlsCert: 'text', tlsKey: 'text' }, 'is not a certificate in PEM'],
  [[...nginx, ingressClass('other', 'x')], {}, 'several ingress classes and no default'],
  [[gatewayClass, gateway('a', 'All'), gateway('b', 'All')], {}, 'Choose one with --gateway: edge/a, edge/b'],
  [[gatewayClass, gateway('a', 'Same')], { gateway: 'edge/a' }, 'has no HTTP listener'],
])('what cannot work is refused with the flag to change: %#', async (objects, options, message) => {
  await expect(resolve(objects, { domain, ...options })).rejects.toThrow(message);
});

const traefikWith = (...args: string[]) => [
  ingressClass('traefik', 'traefik.io/ingress-controller'),
  {
    kind: 'Service',
    metadata: { namespace: 'edge', name: 'traefik' },
    spec: { selector: { app: 'traefik' }, ports: [{ port: 80 }] },
  },
  { kind: 'Pod', spec: { containers: [{ args }] } },
];

test.each([
  ['Traefik', traefikWith(), 2_000],
  ['a quick Traefik', traefikWith('--providers.providersThrottleDuration=100ms'), 100],
  ['a Traefik that never batches', traefikWith('--providers.providersthrottleduration=0'), 0],
  ['a Traefik that batches twice', traefikWith('--providers.kubernetesingress.throttleDuration=3'), 5_000],
  ['ingress-nginx', nginx, 4_333],
  ['an unknown router', [ingressClass('other', 'other.example/controller')], 2_000],
] as const)('the delay of %s is found', async (_, objects, found) => {
  expect((await resolve([...objects], { domain })).exposure.routerDelay).toEqual({ found });
});

test("the operator's own figure for the delay stays until it is taken back", async () => {
  const { exposure } = await resolve(nginx, { domain, routerDelay: '10s' });
  expect((await resolve(nginx, {}, exposure)).exposure.routerDelay.chosen).toBe(10_000);
  expect((await resolve(nginx, { routerDelay: 'auto' }, exposure)).exposure.routerDelay).toEqual({ found: 4_333 });
  await expect(resolve(nginx, { domain, routerDelay: '10' })).rejects.toThrow('--router-delay must be a duration');
});

test.each([
  [ingressClass('alb', 'eks.amazonaws.com/alb'), 'aws-load-balancer'],
  [ingressClass('default', 'openshift.io/ingress-to-route'), 'openshift'],
  [classOf('networking.gke.io/gateway'), 'gke'],
  [classOf('gateway.envoyproxy.io/gatewayclass-controller'), 'envoy-gateway'],
])('a controller is known by its class, also where an earlier version stored none: %#', async (object, dialect) => {
  const { exposure } = await resolve([object], { domain });
  expect(exposure.router.dialect).toBe(dialect);
  const earlier = { ...exposure, router: { ...exposure.router, dialect: 'other' } };
  expect((await resolve([object], {}, earlier)).exposure.router.dialect).toBe(dialect);
});

test("an upgrade doesn't open an AWS load balancer that was internal", async () => {
  const objects = [ingressClass('alb', 'ingress.k8s.aws/alb')];
  const { exposure, notes } = await resolve(objects, { domain });
  expect(notes.join()).toContain('It is internet-facing');
  const earlier = { ...exposure, router: { kind: 'ingress', className: 'alb', dialect: 'other' } };
  expect((await resolve(objects, {}, earlier)).notes.join()).toContain('It is internal');
});

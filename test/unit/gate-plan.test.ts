import { describe, expect, test } from '@jest/globals';
import { planInputOf } from '../harness/plan.ts';
import { transition } from '../../shared/src/model/status.ts';
import { gateRoutes } from '../../shared/src/install/gate/routes.ts';
import { renderReport } from '../../shared/src/github/report.ts';
import { stateMarker } from '../../shared/src/github/sections.ts';
import { blankRecord, environmentOf, namespaceObject } from '../../shared/src/state/record.ts';
import { planRevision } from '../../shared/src/plan/plan.ts';

const web = { image: 'web:1', ports: { http: 8080, rpc: 9000 } };
const site = { engines: { web }, expose: { web: { port: 'http' } } };
const GATEWAY_API = Object.fromEntries(['HTTPRoute', 'Gateway'].map((kind) => [kind, 'gateway.networking.k8s.io/v1']));
const gateway = (dialect: string) => ({
  router: { kind: 'gateway', dialect, namespace: 'edge', name: 'edge', https: { name: 'https', port: 443 } },
  served: GATEWAY_API,
});
const ingress = (dialect: string) => ({ router: { kind: 'ingress', dialect, className: dialect } });

async function plan(config: object, exposure: object = {}, files = {}) {
  const settings = { gate: { sleepAfter: '1h' }, exposure: { domain: 'preview.test', ...exposure } };
  const input = await planInputOf({ 'slipway.yaml': config, ...files }, { settings });
  const { revision, notes } = planRevision({ ...input, gateAddress: '10.96.0.9' });
  const of = (...kinds: string[]) =>
    revision.objects.map(({ object }) => object).filter(({ kind }) => kinds.includes(kind));
  return { ...input, revision, gate: revision.gate!, notes, of };
}

describe('routes', () => {
  const tls = { mode: 'wildcard' };
  const hostsOf = (objects) => objects.flatMap(({ spec }) => spec.hostnames ?? spec.rules?.[0].host ?? []);

  test.each([
    ...['other', 'traefik', 'ingress-nginx', 'openshift'].map(ingress),
    ...['other', 'traefik', 'istio', 'cilium', 'envoy-gateway'].map(gateway),
  ])("$router.dialect by $router.kind leads a host's own route to the gate's address", async (router) => {
    const { of, settings } = await plan(site, { ...router, tls });
    expect(JSON.stringify(of('Ingress', 'HTTPRoute'))).toMatch(/"name":"slipway-gate","port":(\{"number":)?8080/);
    expect(of('EndpointSlice')).toMatchObject([{ endpoints: [{ addresses: ['10.96.0.9'] }], ports: [{ port: 8080 }] }]);
    expect(hostsOf(gateRoutes(settings.exposure, 'slipway-system'))).toEqual([
      'slipway-gate.preview.test',
      ...(router.router.dialect === 'openshift' ? [] : ['*.preview.test']),
    ]);
  });

  test.each([ingress('aws-load-balancer'), ingress('gke'), gateway('gke')])(
    '$router.dialect by $router.kind reaches the gate by one route for the domain',
    async (router) => {
      const { of, gate, settings } = await plan(site, { ...router, tls });
      expect([of('Ingress', 'HTTPRoute', 'EndpointSlice'), gate.usesFallback, gate.unseen]).toEqual([[], true, []]);
      expect(hostsOf(gateRoutes(settings.exposure, 'slipway-system'))).toEqual(['*.preview.test']);
    },
  );

  test("Slipway's own Gateway admits the gate's routes", async () => {
    const { router, served } = gateway('other');
    const { settings } = await plan(site, { router: { ...router, own: true }, served, tls });
    const [own] = gateRoutes(settings.exposure, 'slipway-system');
    expect(own!.spec.listeners[0].allowedRoutes.namespaces.selector.matchLabels).toEqual({
      'app.kubernetes.io/managed-by': 'slipway',
    });
  });

  test('on a cloud load balancer, a gRPC host keeps its own route, and its own token gate', async () => {
    const expose = { ...site.expose, rpc: { service: 'web', port: 'rpc', protocol: 'grpc', access: 'token' } };
    const { of, gate } = await plan({ ...site, expose }, { ...ingress('aws-load-balancer'), tls });
    expect([gate.unseen, of('Ingress').length]).toEqual([['rpc'], 1]);
    expect(of('Deployment').map(({ metadata }) => metadata.name)).toContain('slipway-gate');
  });

  test('an exposed port admits the gate and nobody else from outside', async () => {
    const { of } = await plan(site);
    expect(of('NetworkPolicy').flatMap(({ spec }) => spec.ingress)).toEqual([
      { from: [{ podSelector: {} }] },
      {
        from: [
          {
            namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'slipway-system' } },
            podSelector: { matchLabels: { 'slipway.dev/proxy': 'slipway-gate' } },
          },
        ],
        ports: [{ protocol: 'TCP', port: 8080 }],
      },
    ]);
  });
});

test('a database without a volume runs on, and what needs a job needs the engines behind it', async () => {
  const engines = {
    db: { image: 'postgres:17', volumes: { data: { path: '/var/lib/postgresql/data', type: 'persistent' } } },
    cache: { image: 'redis:7', command: ['redis-server', '--save', ''] },
    migrate: { kind: 'job', image: 'web:1', needs: ['db'] },
    web: { ...web, needs: ['migrate', 'cache'] },
  };
  const { gate, notes } = await plan({ ...site, engines });
  expect(gate.sleepers.map(({ name, needs }) => [name, needs])).toEqual([
    ['db', []],
    ['web', ['db']],
  ]);
  expect(gate.keptRunning).toEqual(['cache']);
  expect(notes).toContainEqual(expect.stringContaining('cache runs on while the preview is idle'));
});

test('a change that only the gate sees is a new revision', async () => {
  const [usual, own] = await Promise.all([plan(site), plan({ ...site, sleepAfter: '5m' })]);
  expect(own.revision.hash).not.toBe(usual.revision.hash);
});

test('a time without a unit is refused, and one without a gate gets a note', async () => {
  await expect(plan({ ...site, sleepAfter: 30 })).rejects.toThrow(/sleepAfter must be a duration with a unit.*never/);
  const { notes } = planRevision(await planInputOf({ 'slipway.yaml': { ...site, sleepAfter: '5m' } }));
  expect(notes).toEqual([expect.stringContaining('"sleepAfter" has no effect')]);
});

describe('as stored', () => {
  async function stored(config: object, { record = {}, gate = {}, state = 'awake' } = {}) {
    const planned = await plan(config);
    const blank = blankRecord(planned.target.identity, new Date().toISOString());
    const lifecycle = transition(blank.lifecycle, { type: 'deploy-succeeded' });
    const whole = { ...blank, lifecycle, gate: { ...planned.gate, ...gate }, ...record };
    const namespace = namespaceObject(planned, planned.target, whole, planned.settings);
    namespace.metadata.annotations!['slipway.dev/state'] = state;
    return environmentOf(namespace, planned.settings);
  }

  test.each([
    ['a pinned preview', site, { record: { pinned: true } }, /pinned/],
    ['one with a TCP port', site, { gate: { unseen: ['sql'] } }, /can't see the use of sql/],
    ['one without a URL', { ...site, expose: {} }, {}, /no URL/],
  ])('%s stays awake unless its config sets a time', async (_, config, options, why) => {
    expect((await stored(config, options)).gate!.staysAwake).toMatch(why);
    expect((await stored({ ...config, sleepAfter: '5m' }, options)).gate!.sleepAfter).toBe('5m');
  });

  test('"never" keeps any preview awake', async () => {
    expect((await stored({ ...site, sleepAfter: 'never' })).gate!.staysAwake).toBe('Its config says so.');
  });

  test('the status follows the gate, and the comment holds whether it sleeps or not', async () => {
    const all = await Promise.all(['awake', 'stopping', 'asleep', 'waking'].map((state) => stored(site, { state })));
    expect(all.map(({ status }) => status)).toEqual(['ready', 'sleeping', 'sleeping', 'deploying']);
    const comments = all.map(
      (one) => renderReport({ type: 'current', environment: one }, one.identity) + stateMarker(one),
    );
    expect([...new Set(comments)]).toEqual([expect.stringContaining('Opening its link wakes it.')]);
  });
});

import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { loadChains } from '../../shared/src/chains/load.ts';
import { planChains } from '../../shared/src/chains/plan.ts';
import { targetOf } from '../../shared/src/kube/names.ts';
import { type KubeObject, keyOf } from '../../shared/src/kube/object.ts';
import type { PlanContext } from '../../shared/src/config/context.ts';
import { planEngine } from '../../shared/src/plan/engine.ts';
import { settingsSchema } from '../../shared/src/config/settings.ts';
import { loadSpec } from '../../shared/src/sources/spec.ts';
import { onTestFinished } from '../jest/extensions.ts';

const FILES = {
  'echo.proto': readFileSync(join(import.meta.dirname, '../fixtures/chains/echo.proto'), 'utf8'),
  'chains/count.appnet':
    'state:\n  @consistency(strong)\n  calls: int\n  step: int\n  names: Map<int, string>\nreq(rpc):\n  calls = calls + step\n',
  'chains/fixed.appnet': 'state:\n  @consistency(strong)\n  limit: int\ninit():\n  limit = 1\n',
  'chains/broken.appnet': 'req(rpc):\n  send(rpc, Sideways)\n',
  'split/main.proto':
    'syntax = "proto3"; import "split/types.proto"; import "google/api/annotations.proto"; service S { rpc M(T) returns (T); }',
  'split/types.proto': 'syntax = "proto3"; message T { string Body = 4; }',
};
const ENGINES = `engines:
  web: { image: web, ports: { http: 3000 } }
  many: { image: web, replicas: 3, ports: { http: 3001 } }
  twin: { image: web, ports: { http: 8080 } }
  api: { image: api, ports: { http: 8080, grpc: 9090, sql: 5432 } }
  pool: { image: api, replicas: 3, ports: { http: 80 } }
  odd: { image: api, ports: { one: 1, two: 2 } }
`;

async function plan(chains: string[], documents: object[] = [], others: KubeObject[] = []) {
  const directory = mkdtempSync(join(tmpdir(), 'chains-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const config = `${ENGINES}chains:\n${chains.map((chain) => `  - { ${chain} }\n`).join('')}`;
  for (const [file, text] of Object.entries({ ...FILES, 'slipway.yaml': config })) {
    mkdirSync(dirname(join(directory, file)), { recursive: true });
    writeFileSync(join(directory, file), text);
  }
  const identity = { repo: 'acme/shop', pr: 1 };
  const target = targetOf({ systemNamespace: 'slipway-system' }, identity);
  const spec = await loadSpec({ identity, directory, secrets: { KEY: 'hush' } }, target);
  const settings = { requests: {}, images: settingsSchema.shape.images.parse(undefined) };
  const context = { target, settings, valueOf: (name: string) => `value of ${name}` } as PlanContext;
  const rendered = documents.map((spec) => ({
    object: { apiVersion: 'api.core.appnet.io/v1', kind: 'AppNetConfig', metadata: { name: 'sample' }, spec },
    origin: { file: 'k8s/chain.yaml', line: 1 },
  }));
  const loaded = await loadChains(spec.chains, rendered, spec.checkout, spec.where);
  const engines = Object.keys(spec.engines).flatMap((name) => planEngine(name, spec, context, []));
  return planChains(loaded.chains, [...engines, ...others, ...loaded.objects.map(({ object }) => object)], context);
}

const placesOf = async (...args: Parameters<typeof plan>) =>
  (await plan(...args)).summaries[0]!.elements.map(({ name, placement }) => `${name}@${placement}`).join(' ');
const fault = '[{ element: fault }]';
const count = '[{ file: chains/count.appnet }]';

test.each([
  [`client: web, server: api, any: ${fault}`, 'fault@client'],
  [`client: web, server: api, any: ${fault}, atServer: [{ element: metrics }]`, 'fault@server metrics@server'],
  [
    `client: web, server: api, backend: ambient, atClient: ${fault}, atServer: ${fault}`,
    'fault@waypoint fault-2@waypoint',
  ],
  [`server: api, any: ${fault}`, 'fault@server'],
  [`client: twin, server: api, atClient: ${fault}`, 'fault@waypoint'],
  [`client: many, server: api, any: ${count}`, 'count@server'],
  [`client: many, server: pool, backend: [sidecar, ambient], any: ${count}`, 'count@waypoint'],
  ['client: many, server: pool, atClient: [{ file: chains/fixed.appnet }]', 'fixed@client'],
  [
    'client: web, server: pool, pair: [{ element: encrypt }, { element: decrypt }, { element: encrypt, name: in }, { element: decrypt, name: out }]',
    'encrypt@client in@client out@server decrypt@server',
  ],
])('{ %s } runs as %s', async (chain, places) => {
  expect(await placesOf([chain])).toBe(places);
});

test.each([
  [
    'server: apj, any: [{ element: fault }]',
    'slipway.yaml:9: chains[0].server is "apj", which is no engine or Service. Did you mean "api"?',
  ],
  [
    'server: api, any: [{ element: ratelimit }]',
    'chains[0].any[0].element is "ratelimit", which is no built-in. Did you mean "rate-limit"?',
  ],
  [
    'server: api, any: [{ element: metrics }, { element: fault, with: { percent: 101 } }]',
    'chains[0].any[1].with.percent must be a number from 0 to 100.',
  ],
  [
    'server: api, any: [{ element: fault, with: { precent: 1 } }]',
    'with.precent is not a known key. Did you mean "percent"?',
  ],
  ['server: api, any: [{ element: rate-limit }]', 'with.perSecond is missing.'],
  [
    'server: api, any: [{ element: delay, with: { duration: 500 } }]',
    'with.duration must be a duration with a unit, such as 250ms',
  ],
  [
    'server: api, any: [{ element: header-rewrite, with: { remove: connection } }]',
    'with cannot be used. The header connection frames',
  ],
  [
    `server: api, any: [{ element: firewall, with: { header: "a')", deny: x } }]`,
    'with.header must be the name of a header',
  ],
  ['server: api, any: [{ file: chains/count.appnet, with: { step: 0.5 } }]', 'with.step must be a whole number.'],
  [
    'server: api, any: [{ file: chains/count.appnet, with: { names: { a: b } } }]',
    'with.names.a is not a valid name: it is no int.',
  ],
  ['server: api, any: [{ file: chains/broken.appnet }]', 'chains/broken.appnet:2:13: Expected "Up" or "Down"'],
  ['server: api, any: [{ file: ../outside.appnet }]', 'leads outside the repository'],
  [`server: api, backend: grpc, any: ${fault}`, 'chains[0].backend names "grpc", a backend that is not offered'],
  [`server: api, atClient: ${fault}`, 'chains[0].atClient needs a "client"'],
  [`client: web, server: api, pair: ${fault}`, 'must list elements two by two'],
  [`server: odd, any: ${fault}`, 'It has: 1 (one), 2 (two). Give the chain a "port".'],
  [`server: api, port: 81, any: ${fault}`, 'api has no such TCP port'],
  [`client: many, server: pool, any: ${count}`, 'cannot keep "calls" of the element count strongly consistent'],
  ['server: api, port: grpc, any: [{ element: encrypt }]', 'needs a "proto": the element encrypt reads gRPC messages'],
  [`server: api, proto: echo.proto, method: Plan, any: ${fault}`, 'echo.proto does not declare. Did you mean "Plain"?'],
  ['server: api, proto: echo.proto, any: [{ element: encrypt, with: { field: bodi } }]', 'Did you mean "body"?'],
  [`server: api, proto: chains/count.appnet, any: ${fault}`, 'chains/count.appnet:1: This is not a valid .proto file'],
])('{ %s } is refused with its cause', async (chain, message) => {
  await expect(plan([chain])).rejects.toThrow(message);
});

test('the plan says where elements run, and why they moved', async () => {
  const { notes } = await plan([
    `client: twin, server: api, atClient: [{ element: logging }, { element: fault }], atServer: ${count}`,
  ]);
  expect(notes).toEqual([
    "Chain twin-to-api: twin → a waypoint [fault, logging] → api's sidecar [count] → api:8080,9090.",
    expect.stringMatching(/fault runs before logging, so that a dropped call costs less.*"safe: true"/),
    expect.stringContaining('count has strongly consistent state'),
    expect.stringContaining('because twin itself listens on port 8080'),
  ]);
});

test.each([{ backend: 'sidecar' }, { processors: ['sidecar'] }])(
  'an AppNetConfig with %j becomes a chain',
  async (backend) => {
    const spec = {
      ...backend,
      appName: 'echo',
      appManifestFile: '<APPNET_DIR_PATH>/echo.yaml',
      clientService: 'web',
      serverService: 'api',
      method: 'plain',
      proto: '/home/someone/shop/echo.proto',
      clientChain: [{ name: 'tally', file: '<APPNET_DIR_PATH>/chains/count.appnet', parameters: { step: '2' } }],
      serverChain: [{ name: 'fixed', file: '../chains/fixed.appnet', upgrade: true }],
    };
    expect(await placesOf([], [spec])).toBe('tally@client fixed@server');
    expect((await plan([], [spec])).objects.map(({ kind }) => kind)).not.toContain('AppNetConfig');
    await expect(plan([], [{ ...spec, processors: ['grpc'] }])).rejects.toThrow(
      'k8s/chain.yaml:1: AppNetConfig sample: spec.processors names "grpc"',
    );
    await expect(plan([], [{ ...spec, serverService: 'nope' }])).rejects.toThrow('spec.serverService is "nope"');
  },
);

const configsIn = (objects: KubeObject[]) =>
  objects
    .flatMap(({ kind, data }) => (kind === 'Secret' ? [atob((data as Record<string, string>)['config.json']!)] : []))
    .join();

test("a parameter's secret goes only into a Secret", async () => {
  const { objects, notes } = await plan([
    'server: pool, any: [{ element: encrypt, with: { key: "${{ secrets.KEY }}" } }]',
  ]);
  expect(configsIn(objects)).toContain('value of secrets.KEY');
  expect(JSON.stringify([objects, notes])).not.toContain('secrets.KEY');
});

test("a .proto file's imports are followed, and one that is not there does no harm", async () => {
  const { objects } = await plan(['server: api, proto: split/main.proto, any: [{ element: encrypt }]']);
  expect(configsIn(objects)).toContain('"/S/M":{"request":{"body":{"numbers":[4]');
});

test('a chain changes no object that another chain or engine has', async () => {
  const kept = `client: web, server: api, atClient: ${fault}, atServer: ${fault}`;
  const [before, after] = await Promise.all([plan([kept]), plan([`client: many, server: api, any: ${fault}`, kept])]);
  const texts = new Set(after.objects.map((object) => JSON.stringify(object)));
  expect(before.objects.filter((object) => !texts.has(JSON.stringify(object))).map(keyOf)).toEqual([
    'Deployment.apps/many',
  ]);
});

test('two Services with different ports to one engine each keep their own chain and port', async () => {
  const spec = { selector: { 'slipway.dev/engine': 'api' }, ports: [{ name: 'http', port: 80, targetPort: 7070 }] };
  const admin = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'admin' }, spec };
  const { objects } = await plan(
    [`server: api, port: http, any: ${fault}`, `server: admin, any: ${fault}`],
    [],
    [admin],
  );
  const { listeners } = JSON.parse(configsIn(objects));
  expect(listeners).toMatchObject([
    { upstream: { port: 8080 }, elements: ['all-to-api/fault'] },
    { upstream: { port: 7070 }, elements: ['all-to-admin/fault'] },
  ]);
  expect(objects.find(({ metadata }) => metadata.name === 'admin')!.spec).toMatchObject({
    ports: [{ port: 80, targetPort: listeners[1].port }],
  });
});

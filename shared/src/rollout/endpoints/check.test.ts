import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import type { Endpoint } from '../../model/environment.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { exposureSettingsSchema } from '../../config/exposure-settings.ts';
import { onTestFinished } from '../../../../test/jest/extensions.ts';

const zone = new Map<string, string>();
jest.unstable_mockModule('node:dns/promises', () => ({
  async lookup(name: string) {
    const address = /^127\./.test(name) ? name : zone.get(name);
    if (!address) throw new Error('ENOTFOUND');
    return [{ address, family: 4 }];
  },
}));
// Each attempt counts as five seconds.
jest.unstable_mockModule('./attempts.ts', () => ({
  async *attempts() {
    for (let waited = 0; ; waited += 5_000) yield waited;
  },
}));

const { checkEndpoints } = await import('./check.ts');

const host = 'web-shop.preview.example';
const traefik = { router: { kind: 'ingress', className: 'traefik', dialect: 'traefik' } };
const balanced = (...ingress: object[]) => ({
  metadata: { creationTimestamp: new Date().toISOString() },
  status: { loadBalancer: { ingress } },
});

beforeEach(() => void zone.set(host, '127.0.0.1'));
afterEach(() => zone.clear());

async function router(answer: RequestListener): Promise<number> {
  const server = createServer(answer).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return (server.address() as AddressInfo).port;
}

async function check(
  port: number,
  { exposure = {}, objects = [balanced({ ip: '127.0.0.1' })] as object[], endpoint = {} } = {},
) {
  const next = () => (objects.length > 1 ? objects.shift() : objects[0]);
  const client = { under: () => client, list: async () => ({ items: [next()] }), get: async () => next() };
  const web: Endpoint = { protocol: 'http', url: `http://${host}:${port}`, host, port, service: 'web', ...endpoint };
  const settings = { exposure: exposureSettingsSchema.parse({ domain: 'preview.example', ...traefik, ...exposure }) };
  return (await checkEndpoints({ client } as unknown as Cluster, settings, { namespace: 'preview-shop' }, { web })).web!
    .unchecked;
}

const serving: RequestListener = (_, response) => response.end();

test("the check outlasts the router's own 404 and 503, and takes the engine's 404 for an answer", async () => {
  const replies: [number, string][] = [
    [404, '404 page not found\n'],
    [503, ''],
    [404, 'No such page'],
    [200, ''],
  ];
  const port = await router((_, response) => response.writeHead(replies[0]![0]).end(replies.shift()![1]));
  expect(await check(port)).toBeUndefined();
  expect(replies).toHaveLength(1);
});

test('a router that never gets a reply from the engine fails the rollout', async () => {
  await expect(check(await router((_, response) => response.writeHead(502).end()))).rejects.toThrow(
    'still answers 502 after 45 s: the router gets no HTTP reply from web',
  );
});

test('a URL that cannot be reached from here fails nothing', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  expect(await check(port)).toBe(
    `Its engine is ready, but 127.0.0.1 port ${port} can't be reached from here (ECONNREFUSED).`,
  );
});

test("a name without a record waits for the load balancer's address, names the record, and is tried at the address", async () => {
  zone.clear();
  const hosts: unknown[] = [];
  const port = await router((request, response) => response.end(void hosts.push(request.headers.host)));
  expect(await check(port, { objects: [balanced(), balanced(), balanced({ ip: '127.0.0.1' })] })).toBe(
    `${host} does not resolve. This DNS record is missing: *.preview.example A 127.0.0.1. It answers at 127.0.0.1.`,
  );
  expect(hosts).toEqual([`${host}:${port}`]);
});

test('a name that leads elsewhere is told the record that it should have', async () => {
  zone.set(host, '127.0.0.9').set('lb.cloud.example', '127.0.0.1');
  const unchecked = await check(await router(serving), { objects: [balanced({ hostname: 'lb.cloud.example' })] });
  expect(unchecked).toMatch(
    /resolves to 127\.0\.0\.9, not to the load balancer.*\*\.preview\.example CNAME lb\.cloud\.example/,
  );
});

test("with external-dns the missing record is the host's own", async () => {
  zone.clear();
  expect(await check(await router(serving), { exposure: { dns: 'external-dns' } })).toContain(
    `external-dns has yet to publish this record: ${host} A 127.0.0.1`,
  );
});

test('the check of a gRPC endpoint calls no method', async () => {
  const seen: string[] = [];
  const port = await router(({ method, url }, response) =>
    response.writeHead(415).end(void seen.push(`${method} ${url}`)),
  );
  expect(await check(port, { endpoint: { protocol: 'grpc', methods: ['demo.Admin/Wipe'] } })).toBeUndefined();
  expect(seen).toEqual(['GET /demo.Admin/Wipe']);
});

test('a route that the Gateway refuses fails with its reason', async () => {
  const exposure = {
    router: { kind: 'gateway', namespace: 'edge', name: 'edge', className: 'c', dialect: 'other', own: false },
    served: { HTTPRoute: 'v1', Gateway: 'v1' },
  };
  const conditions = [{ type: 'Accepted', status: 'False', reason: 'NotAllowedByListeners', observedGeneration: 1 }];
  const objects = [{ metadata: { generation: 1 }, status: { parents: [{ conditions }] } }];
  const port = await router((_, response) => response.writeHead(404).end());
  await expect(check(port, { exposure, objects })).rejects.toThrow(
    'The router refused the route of web (NotAllowedByListeners).',
  );
});

test("a name under localhost whose port is another cluster's fails nothing", async () => {
  const port = await router((_, response) => response.writeHead(404).end('404 page not found\n'));
  const endpoint = { host: 'web.localhost', url: `http://web.localhost:${port}` };
  expect(await check(port, { endpoint, objects: [balanced()] })).toContain('may lead to another router');
});

test('an Ingress that gets no load balancer fails with the warning of its controller', async () => {
  zone.clear();
  const exposure = { router: { kind: 'ingress', className: 'alb', dialect: 'other' } };
  // The stand-in client gives this for the Ingress, and then for its event.
  const warning = { metadata: { creationTimestamp: '2020-01-01T00:00:00Z' }, type: 'Warning', message: 'no node port' };
  await expect(check(80, { exposure, objects: [warning] })).rejects.toThrow(
    'The router refused the route of web (no node port).',
  );
});

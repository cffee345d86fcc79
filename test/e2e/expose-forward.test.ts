import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { curl, grpcurl } from '../fixtures/expose/clients.ts';
import { appEngine } from '../fixtures/expose/image.ts';
import { type Preview, Site } from '../fixtures/expose/site.ts';
import { clusterEnv, kubectl } from '../harness/cluster.ts';
import { onTestFinished } from '../jest/extensions.ts';

const site = new Site();
let preview: Preview;
let forwarder: ReturnType<Site['on']>;
let port: number;

const localPortOf = async (run: typeof forwarder) =>
  JSON.parse(String((await once(run.stdout!, 'data'))[0])).port as number;
const podAnswering = async () =>
  JSON.parse(await (await fetch(`http://127.0.0.1:${port}`, { headers: { connection: 'close' } })).text()).pod;

beforeAll(async () => {
  const [app] = await Promise.all([appEngine(), site.install('--l4-ports', '20029-20029')]);
  const at = (path: string) => ({ service: 'app', port: 'http', path });
  preview = await site.up(1, {
    engines: { app },
    expose: { web: at('/'), busy: at('/status/503'), absent: at('/status/404') },
  });
  forwarder = site.on(1, ['forward', '--engine', 'app', '--json']);
  port = await localPortOf(forwarder);
});

afterAll(async () => {
  forwarder?.kill();
  await site.remove();
});

test("an engine's own 503, or a 404 in the router's very words, counts as an answer", () => {
  expect(Object.values(preview.endpoints).map(({ unchecked }) => unchecked)).toEqual([undefined, undefined, undefined]);
});

describe('forward', () => {
  test('serves many connections at once', async () => {
    const replies = await Promise.all(
      Array.from({ length: 40 }, async (_, index) =>
        (await fetch(`http://127.0.0.1:${port}/${index}`, { headers: { connection: 'close' } })).json(),
      ),
    );
    expect(replies).toMatchObject(replies.map((_, index) => ({ port: 8080, path: `/${index}` })));
  });

  test('listens on the loopback address alone, not on every address of the machine', async () => {
    await expect(once(connect(port, '127.0.0.2'), 'connect')).rejects.toThrow('ECONNREFUSED');
  });

  test('carries on when clients leave mid-reply', async () => {
    for (const leave of ['destroy', 'resetAndDestroy'] as const) {
      const socket = connect(port, '127.0.0.1');
      socket.write('GET /zeros/500 HTTP/1.1\r\nHost: a\r\n\r\n');
      await once(socket, 'data');
      socket[leave]();
    }
    const whole = await (
      await fetch(`http://127.0.0.1:${port}/zeros/8`, { headers: { connection: 'close' } })
    ).arrayBuffer();
    expect(whole.byteLength).toBe(8 * 2 ** 20);
  });

  test('gives the reply to a client that has finished sending', async () => {
    expect(await text(connect(port, '127.0.0.1').end('GET /last HTTP/1.0\r\n\r\n'))).toContain('"path":"/last"');
  });

  test('follows its pod to a replacement, and holds connections meanwhile', async () => {
    const before = await podAnswering();
    await kubectl('delete', 'pod', '-n', preview.namespace, before);
    const after = await podAnswering();
    expect(after).not.toBe(before);
    expect(await kubectl('get', 'pods', '-n', preview.namespace, '-o', 'name')).toBe(`pod/${after}`);
  });

  test('takes a port by name', async () => {
    const run = site.on(1, ['forward', '--engine', 'app', '--port', 'other-grpc', '--json']);
    onTestFinished(() => void run.kill());
    expect(
      await grpcurl({ host: '127.0.0.1', port: await localPortOf(run) }, 'demo.Echo/Say', 'ahoy', '-plaintext'),
    ).toEqual(['9001 ahoy']);
  });

  test('reaches a preview through the ingress controller', async () => {
    const run = site.asAdministrator('forward', '--router', '--json');
    onTestFinished(() => void run.kill());
    const { body } = await curl(`http://${preview.endpoints.web!.host}:${await localPortOf(run)}/through`);
    expect(JSON.parse(body).path).toBe('/through');
  });

  test('names a wrong engine, a wrong port and a local port in use', async () => {
    const runs = [
      ['--engine', 'ap'],
      ['--engine', 'app', '--port', 'udp'],
      ['--engine', 'app', '--local-port', String(port)],
    ].map((flags) => site.on(1, ['forward', ...flags]));
    const messages = [
      'has no engine "ap". It has: app',
      'no TCP port named "udp". It has: http, other',
      'another program has it',
    ];
    expect(await Promise.all(runs)).toMatchObject(
      messages.map((message) => ({ exitCode: 2, stderr: expect.stringContaining(message) })),
    );
  });

  test('ends cleanly on Ctrl-C, with a connection open', async () => {
    const socket = connect(port, '127.0.0.1').on('error', () => {});
    socket.write('GET / HTTP/1.1\r\nHost: a\r\n\r\n');
    await once(socket, 'data');
    forwarder.kill('SIGINT');
    expect((await forwarder).exitCode).toBe(0);
  });
});

describe('the confined credential cannot take from the shared router', () => {
  const object = (apiVersion: string, kind: string, spec: object, metadata = {}) => ({
    apiVersion,
    kind,
    metadata: { name: 'trial', ...metadata },
    spec,
  });
  const host = `trial.${site.domain}`;
  const backend = { service: { name: 'app', port: { number: 8080 } } };
  const ingress = (name: string, path = '/', annotations = {}) =>
    object(
      'networking.k8s.io/v1',
      'Ingress',
      { rules: [{ host: name, http: { paths: [{ path, pathType: 'Prefix', backend }] } }] },
      { annotations },
    );
  const route = (spec: object) => object('gateway.networking.k8s.io/v1', 'HTTPRoute', spec);
  const tcpRoute = (entryPoint: string, service = {}) =>
    object('traefik.io/v1alpha1', 'IngressRouteTCP', {
      entryPoints: [entryPoint],
      routes: [{ match: 'HostSNI(`*`)', services: [{ name: 'app', port: 8080, ...service }] }],
    });
  const shared = (app: string, port: number) =>
    object(
      'v1',
      'Service',
      { type: 'LoadBalancer', selector: { app }, ports: [{ port, targetPort: port }] },
      { namespace: 'edge', name: `ports-${site.systemNamespace}` },
    );

  test.concurrent.each([
    ['a foreign host', ingress('other.localhost'), 'one label under'],
    ['a path that is a rule', ingress(host, '/`'), 'plain paths'],
    ['an alias', ingress(host, '/', { 'nginx.ingress.kubernetes.io/server-alias': 'other.localhost' }), 'annotations'],
    ['a DNS record', ingress(host, '/', { 'external-dns.kubernetes.io/hostname': 'other.localhost' }), 'annotations'],
    [
      'a DNS record for a Service',
      object(
        'v1',
        'Service',
        { ports: [{ port: 80 }] },
        { annotations: { 'external-dns.kubernetes.io/hostname': 'other.localhost' } },
      ),
      'may not ask for a DNS record',
    ],
    ['every host of a Gateway', route({}), 'one label under'],
    [
      "a route to another namespace's Service",
      route({
        hostnames: [host],
        rules: [{ backendRefs: [{ namespace: site.systemNamespace, name: 'a', port: 80 }] }],
      }),
      'its own Services',
    ],
    ['an entry point outside the pool', tcpRoute('web'), 'of the pool 20029-20029'],
    [
      "a port to another namespace's Service",
      tcpRoute('tcp-20029', { namespace: site.systemNamespace }),
      'its own Services',
    ],
    ['a load balancer for other pods', shared('other', 20029), "the router's pods"],
    ['a load balancer for another port', shared('traefik', 20028), 'ports of the pool'],
  ])('%s', async (_, wanted, message) => {
    const input = JSON.stringify({ ...wanted, metadata: { namespace: preview.namespace, ...wanted.metadata } });
    const trial = execa('kubectl', ['apply', '--server-side', '--dry-run=server', '--validate=false', '-f', '-'], {
      input,
      env: { ...clusterEnv, ...site.env },
    });
    await expect(trial).rejects.toThrow(message);
  });
});

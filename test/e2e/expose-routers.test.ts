import { rm } from 'node:fs/promises';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { type Authority, createAuthority } from '../fixtures/expose/authority.ts';
import { curl, grpcurl, sayOverUdp, sayOverWebSocket } from '../fixtures/expose/clients.ts';
import { appEngine } from '../fixtures/expose/image.ts';
import { namesIn, type Preview, Site, succeeded } from '../fixtures/expose/site.ts';
import { clusterEnv, images, kubectl, kubectlJson, until } from '../harness/cluster.ts';

const site = new Site();
const on = (port: string, more = {}) => ({ service: 'app', port, ...more });
const grpc = (port: string, more = {}) => on(port, { protocol: 'grpc', ...more });
const expose = {
  web: on('http'),
  api: on('other', { host: 'web', path: '/api', cors: { origins: ['https://shop.example'], credentials: true } }),
  say: grpc('grpc', { host: 'web', methods: ['demo.Echo/Say', 'demo.Echo/Spell'] }),
  admin: grpc('other-grpc', { host: 'web', methods: 'demo.Admin' }),
  rpc: grpc('grpc'),
  gated: on('http', { access: 'token' }),
  'gated-rpc': grpc('grpc', { access: 'token' }),
  sql: { service: 'db', port: 5432, protocol: 'tcp' },
  datagrams: on('udp', { protocol: 'udp' }),
};
let authority: Authority;
let engines: object;
let preview: Preview;

const https = (url: string, ...args: string[]) => curl(url, '--cacert', authority.caFile, ...args);
const portAt = async (url: string) => JSON.parse((await https(url)).body).port;
const call = (name: string, method: string, text: string, ...args: string[]) =>
  grpcurl(preview.endpoints[name]!, method, text, '-cacert', authority.caFile, ...args);
const routeKinds = async () =>
  new Set((await namesIn(preview.namespace, 'ingresses,httproutes,grpcroutes')).map((name) => name.split('/')[0]));

beforeAll(async () => {
  const [app] = await Promise.all([
    appEngine(),
    createAuthority().then(async (made) => {
      authority = made;
      const { certFile, keyFile } = await authority.issue([`*.${site.domain}`]);
      await site.install(
        '--tls-cert',
        certFile,
        '--tls-key',
        keyFile,
        '--tls-ca',
        authority.caFile,
        '--l4-ports',
        '20000-20002',
      );
    }),
  ]);
  engines = { app, db: { image: images.postgres, env: { POSTGRES_PASSWORD: 'for-this-test' }, ports: { sql: 5432 } } };
});

afterAll(async () => {
  await site.remove();
  await rm(authority.folder, { recursive: true });
});

describe.each([
  { router: 'ingress', kinds: ['Ingress'] },
  { router: 'gateway', kinds: ['HTTPRoute', 'GRPCRoute'] },
])('through Traefik by $router', ({ router, kinds }) => {
  beforeAll(async () => {
    if (router === 'gateway') await site.install('--router', router);
    preview = await site.up(1, { engines, expose });
  });

  test('every endpoint but the UDP one was checked, and only this router has routes', async () => {
    expect(Object.entries(preview.endpoints).filter(([, { unchecked }]) => unchecked)).toEqual([
      ['datagrams', expect.anything()],
    ]);
    expect(await routeKinds()).toEqual(new Set(kinds));
  });

  test.concurrent('HTTPS has a verified chain, and paths lead to their services by whole segments', async () => {
    const { url } = preview.endpoints.web!;
    expect(url).toMatch(/^https:\/\/web-app-pr-1-[0-9a-f]{16}\./);
    expect(await Promise.all(['/', '/api', '/api/users', '/apis'].map((path) => portAt(url + path)))).toEqual([
      8080, 8081, 8081, 8080,
    ]);
  });

  test.concurrent('HTTP redirects to HTTPS', async () => {
    const { host } = preview.endpoints.web!;
    const { status, headers } = await curl(`http://${host}/api/a?b=c`);
    expect([status, new URL(headers.location![0]!).href]).toEqual([301, `https://${host}/api/a?b=c`]);
  });

  test.concurrent('a WebSocket gets through', async () => {
    expect(await sayOverWebSocket(preview.endpoints.web!, 'ahoy', authority.caFile)).toBe('8080 ahoy');
  });

  test.concurrent('unary and streaming gRPC get through, on a host of their own and beside HTTP', async () => {
    for (const name of ['rpc', 'say']) {
      expect(await call(name, 'demo.Echo/Say', 'ahoy')).toEqual(['9000 ahoy']);
      expect(await call(name, 'demo.Echo/Spell', 'ahoy')).toEqual([...'ahoy']);
    }
  });

  test.concurrent('gRPC is routed by service and by exact method', async () => {
    expect(await call('admin', 'demo.Admin/Say', 'ahoy')).toEqual(['9001 ahoy']);
    await expect(call('say', 'demo.Echo/SayMore', 'ahoy')).rejects.toThrow('content-type');
  });

  test.concurrent('CORS admits the named origin only', async () => {
    const preflight = async (origin: string) =>
      (
        await https(
          preview.endpoints.api!.url,
          '-X',
          'OPTIONS',
          '-H',
          `Origin: ${origin}`,
          '-H',
          'Access-Control-Request-Method: PUT',
        )
      ).headers;
    expect(await preflight('https://shop.example')).toMatchObject({
      'access-control-allow-origin': ['https://shop.example'],
      'access-control-allow-credentials': ['true'],
    });
    expect(await preflight('https://other.example')).not.toHaveProperty('access-control-allow-origin');
  });

  test.concurrent('a gated endpoint serves only those with the token', async () => {
    const gated = preview.endpoints.gated!;
    const token = await succeeded(site.on(1, ['token']));
    const header = `x-slipway-token: ${token}`;
    expect((await https(gated.url)).status).toBe(401);
    expect(JSON.parse((await https(gated.url, '-H', header)).body).port).toBe(8080);
    expect(JSON.parse((await https(`${gated.url}/a?slipway_token=${token}`, '-L', '-b', '')).body).path).toBe('/a');
    expect(await sayOverWebSocket(gated, 'ahoy', authority.caFile, { 'x-slipway-token': token })).toBe('8080 ahoy');
    await expect(call('gated-rpc', 'demo.Echo/Say', 'ahoy')).rejects.toThrow('Unauthenticated');
    expect(await call('gated-rpc', 'demo.Echo/Spell', 'ahoy', '-H', header)).toEqual([...'ahoy']);
    expect(JSON.stringify(preview)).not.toContain(token);
  });

  test.concurrent('the psql line and a datagram get through the shared Service', async () => {
    const { sql, datagrams } = preview.endpoints;
    const address = await kubectl(
      'get',
      'service',
      '-n',
      'edge',
      `ports-${site.systemNamespace}`,
      '-o',
      'jsonpath={.status.loadBalancer.ingress[0].ip}',
    );
    expect([sql!.host, datagrams!.host]).toEqual([address, address]);
    const [program, ...args] = sql!.command!.split(' ');
    const { stdout } = await execa(program!, [...args, '-Atc', 'select 6 * 7'], {
      env: { ...clusterEnv, PGPASSWORD: 'for-this-test' },
    });
    expect(stdout).toBe('42');
    expect(await sayOverUdp(datagrams!, 'ahoy')).toBe('5300 ahoy');
  });

  test.concurrent("no pod of the preview can mount the wildcard's key", async () => {
    const { items } = await kubectlJson<{ items: { type: string }[] }>('get', 'secrets', '-n', preview.namespace);
    expect(items.map(({ type }) => type)).not.toContain('kubernetes.io/tls');
  });

  test.concurrent('doctor finds the router, the certificate and the pool in order', async () => {
    const findings: { check: string; level: string }[] = JSON.parse(
      String((await site.asAdministrator('doctor', '--json')).stdout),
    );
    expect(findings.filter(({ check }) => ['router', 'dns', 'tls', 'ports'].includes(check))).toMatchObject(
      Array(4).fill({ level: 'ok' }),
    );
  });
});

test("the cluster's own Gateway serves a preview, and a removed endpoint stops answering", async () => {
  const { rpc, web } = preview.endpoints;
  await site.install('--tls', 'none', '--gateway', 'edge/edge');
  preview = await site.up(1, { engines, expose: { rpc: expose.rpc } });
  expect(await grpcurl(preview.endpoints.rpc!, 'demo.Echo/Say', 'ahoy', '-plaintext')).toEqual(['9000 ahoy']);
  expect(preview.endpoints.rpc!.host).toBe(rpc!.host);
  expect(
    await namesIn(preview.namespace, 'httproutes,grpcroutes,middlewares,ingressroutetcps,ingressrouteudps'),
  ).toEqual(['GRPCRoute/slipway-to-rpc']);
  await until('the route to go', async () => (await curl(`http://${web!.host}`)).status === 404, 30);
});

describe('a certificate supplied for one host', () => {
  const certificate = { cert: '${{ secrets.CERT }}', key: '${{ secrets.KEY }}' };
  const config = () => ({ engines, expose: { rpc: grpc('grpc', { access: 'unlisted', certificate }) } });
  const flags = ['--secret', 'CERT', '--secret', 'KEY'];
  const secrets = ({ cert, key }: { cert: string; key: string }) => ({ CERT: cert, KEY: key });

  test.each(['gateway', 'ingress'])('is served by %s', async (router) => {
    await site.install('--tls', 'supplied', '--router', router);
    preview = await site.up(1, config(), flags, secrets(await authority.issue([preview.endpoints.rpc!.host])));
    expect(preview.endpoints.rpc!.unchecked).toBeUndefined();
    expect(await call('rpc', 'demo.Echo/Say', 'ahoy')).toEqual(['9000 ahoy']);
  });

  test('is refused if it is for another host, for more hosts, or expired', async () => {
    const { host } = preview.endpoints.rpc!;
    const cases = [
      [await authority.issue(['other.localhost']), `is for other.localhost, not for ${host}`],
      [await authority.issue([`*.${site.domain}`]), `also names *.${site.domain}`],
      [
        await authority.issue([host], ['-not_before', '20200101000000Z', '-not_after', '20200102000000Z']),
        'expired at 2020-01-02',
      ],
    ] as const;
    for (const [pair, message] of cases) {
      expect(await site.on(1, ['plan', ...flags], config(), secrets(pair))).toMatchObject({
        exitCode: 2,
        stderr: expect.stringContaining(message),
      });
    }
  });
});

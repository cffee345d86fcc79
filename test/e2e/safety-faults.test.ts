import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { type AddressInfo, connect as connectTcp } from 'node:net';
import { join } from 'node:path';
import { connect, down, list, up } from '@slipway/core';
import { afterAll, describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { addresses, kubectl } from '../harness/cluster.ts';
import { pageEngine, preview } from '../harness/preview.ts';
import { type Fault, type Proxy, type Seen, startProxy } from '../harness/proxy.ts';
import { app, idleApp } from '../harness/safety/app.ts';
import { confinedKubeconfig, get, repository, slipway, uniqueRepo, writeFiles } from '../harness/slipway.ts';
import { expectWithNote, onTestFinished } from '../jest/extensions.ts';

const repo = uniqueRepo();
const direct = connect({ kubeconfigFile: confinedKubeconfig, systemNamespace: 'slipway-system' });
let lastPr = 0;

afterAll(async () => {
  await Promise.all((await list(direct, { repo })).map(({ name }) => down(direct, name)));
  await direct.close();
});

/** A proxy, and a client that goes through it. */
async function through(intercept: Proxy['intercept']) {
  const proxy = await startProxy({ kubeconfig: confinedKubeconfig, intercept });
  const cluster = connect({ kubeconfigFile: proxy.kubeconfig, systemNamespace: 'slipway-system' });
  return {
    proxy,
    cluster,
    identity: { repo, pr: ++lastPr },
    [Symbol.asyncDispose]: () => cluster.close().then(proxy.close),
  };
}

/** The fault for the first attempt at each distinct request. */
function firstOfEach(fault: Fault) {
  const known = new Set<string>();
  return ({ method, path }: Seen) => (known.size < known.add(`${method} ${path}`).size ? fault : undefined);
}

describe('a troubled API server', () => {
  test.concurrent.each<[string, Fault]>([
    ['is answered 500', { status: 500 }],
    ["meets a load balancer's 502 page", { status: 502, body: '<html>Bad Gateway</html>' }],
    ['is answered 503', { status: 503 }],
    ['is reset', 'reset'],
    ['is told to use a new connection', 'go-away'],
    ['takes effect but loses its reply', 'lose-reply'],
  ])('deploy and teardown succeed when the first try of every request %s', async (_, fault) => {
    await using faulty = await through(undefined);
    const { proxy, cluster, identity } = faulty;
    // A cluster that has never answered gets little patience, as its address may be wrong.
    await list(cluster, { repo });
    proxy.intercept = firstOfEach(fault);
    expect(await up(cluster, { identity, directory: idleApp() })).toMatchObject({ outcome: 'deployed' });
    const [{ namespace, status }] = await list(direct, identity);
    expect(status).toBe('ready');
    expect(await kubectl('get', 'lease', 'slipway', '-n', namespace, '-o', 'jsonpath={.spec.holderIdentity}')).toBe('');
    proxy.intercept = firstOfEach(fault);
    await down(cluster, identity);
    expect((await list(direct, identity)).filter(({ status }) => status !== 'terminating')).toEqual([]);
  });

  test.concurrent('a 429 is not tried again before its Retry-After', async () => {
    const times: number[] = [];
    await using faulty = await through(({ path }) =>
      path === '/api/v1/namespaces' && times.push(performance.now()) === 1 ? { status: 429, retryAfter: 3 } : undefined,
    );
    await list(faulty.cluster, { repo });
    expect(times).toHaveLength(2);
    expect(times[1]! - times[0]!).toBeGreaterThanOrEqual(2990);
  });

  test.concurrent.each([400, 403, 422])('a write that is refused with %i is not sent again', async (status) => {
    const isTarget = ({ method, path }: Seen) => method === 'PATCH' && path.endsWith('/deployments/web');
    await using faulty = await through((request) => (isTarget(request) ? { status } : undefined));
    const { proxy, cluster, identity } = faulty;
    await expect(up(cluster, { identity, directory: idleApp() })).rejects.toThrow(
      /refused the Deployment web: injected.*\nThe environment was removed/s,
    );
    expect(proxy.requests.filter(isTarget)).toHaveLength(1);
  });
});

describe('a watch', () => {
  const expired = `${JSON.stringify({ type: 'ERROR', object: { kind: 'Status', code: 410, reason: 'Expired' } })}\n`;

  test.concurrent.each<[string, Fault]>([
    ['stalls', 'stall'],
    ['is refused with 410', { status: 410 }],
    ['ends with a 410 event', { status: 200, body: expired }],
    ['breaks in the middle of an event', { status: 200, body: '{"type":"MODIFIED","object":{"meta' }],
  ])('that %s resumes, and sees the pod that became ready meanwhile', async (_, fault) => {
    const once = firstOfEach(fault);
    await using faulty = await through((request) => (request.isWatch ? once(request) : undefined));
    const { proxy, cluster, identity } = faulty;
    await up(cluster, { identity, directory: app('watched') });
    const [{ endpoints }] = await list(direct, identity);
    expect((await get(endpoints.web!.url)).body).toBe('watched\n');
    expect(proxy.requests.filter(({ isWatch, path }) => isWatch && path.endsWith('/pods')).length).toBeGreaterThan(1);
    await down(direct, identity);
  });
});

describe('a kubeconfig', () => {
  const PLUGIN = `#!/bin/sh
cd "$(dirname "$0")"
echo "$KUBERNETES_EXEC_INFO" >> calls
printf '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}' "$(cat token)"
`;

  test.concurrent(
    'with a credential plugin runs it once, and once more when its token expires during the wait',
    async () => {
      const mint = () => kubectl('create', 'token', 'slipway-deployer', '-n', 'slipway-system');
      const [first, second] = await Promise.all([mint(), mint()]);
      await using proxy = await startProxy({ kubeconfig: confinedKubeconfig });
      const config = parse(readFileSync(proxy.kubeconfig, 'utf8'));
      config.users[0].user = {
        exec: { apiVersion: 'client.authentication.k8s.io/v1', command: './plugin', interactiveMode: 'Never' },
      };
      const folder = repository({ plugin: PLUGIN, token: first, kubeconfig: config });
      let isExpired = false;
      proxy.intercept = ({ isWatch, path, authorization }) => {
        if (isWatch && path.endsWith('/pods') && !isExpired) {
          isExpired = true;
          writeFiles(folder, { token: second });
        }
        return isExpired && authorization === `Bearer ${first}` ? { status: 401 } : undefined;
      };
      const result = await slipway(['up', '--repo', repo, '--name', 'plugin'], {
        cwd: app(),
        env: { KUBECONFIG: join(folder, 'kubeconfig') },
      });
      expectWithNote(result.exitCode, String(result.stderr)).toBe(0);
      const calls = readFileSync(join(folder, 'calls'), 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      expect(calls).toMatchObject([
        { kind: 'ExecCredential', spec: { interactive: false } },
        { kind: 'ExecCredential' },
      ]);
    },
  );

  // The API server closes the connection with each 401, which no stand-in would.
  test.concurrent(
    'whose token the API server refuses gets one new token for all requests in flight, and else fails with the cause',
    async () => {
      const good = parse(readFileSync(confinedKubeconfig, 'utf8')).users[0].user.token;
      const attempt = async (...tokens: string[]) => {
        let asked = 0;
        const cluster = connect({
          kubeconfigFile: confinedKubeconfig,
          systemNamespace: 'slipway-system',
          token: async () => tokens[asked++] ?? 'expired',
        });
        const results = await Promise.allSettled(Array.from({ length: 20 }, () => list(cluster, { repo })));
        await cluster.close();
        return {
          asked,
          outcomes: [
            ...new Set(results.map((result) => (result.status === 'rejected' ? result.reason.message : 'listed'))),
          ],
        };
      };
      expect(await attempt('expired', good)).toEqual({ asked: 2, outcomes: ['listed'] });
      expect((await attempt()).outcomes).toEqual([expect.stringContaining('did not accept the credentials')]);
    },
  );

  test.concurrent.each(['HTTPS_PROXY', 'proxy-url'])('is followed through the proxy in %s', async (way) => {
    const { hostname, port } = new URL(addresses.apiServer);
    const tunnels: string[] = [];
    let carried: number[] = [];
    const proxy = createServer().on('connect', (request, client) => {
      tunnels.push(request.url!);
      const server = connectTcp(Number(port), hostname, () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
      server.on('data', ({ length }) => carried.push(length));
      client
        .on('error', () => server.destroy())
        .pipe(server.on('error', () => client.destroy()))
        .pipe(client);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    const config = parse(readFileSync(confinedKubeconfig, 'utf8'));
    if (way === 'proxy-url') config.clusters[0].cluster['proxy-url'] = url;
    const viaEnv = way === 'HTTPS_PROXY' ? url : undefined;
    const env = {
      KUBECONFIG: join(repository({ kubeconfig: config }), 'kubeconfig'),
      HTTPS_PROXY: viaEnv,
      https_proxy: viaEnv,
      NO_PROXY: undefined,
      no_proxy: undefined,
    };
    const result = await slipway(['up', '--repo', repo, '--name', way], { cwd: idleApp(), env });
    expectWithNote(result.exitCode, String(result.stderr)).toBe(0);
    expect(new Set(tunnels)).toEqual(new Set([`${hostname}:${port}`]));

    // The WebSocket that `exec` and `forward` use is a connection of its own.
    await using app = preview({}, env);
    await app.up({ engines: { web: pageEngine('true') }, expose: {} });
    carried = [];
    await app.run('exec', ['--engine', 'web', '--', 'head', '-c', '1000000', '/dev/zero'], { reject: true });
    expect(carried.reduce((sum, bytes) => sum + bytes)).toBeGreaterThan(1_000_000);
  });
});

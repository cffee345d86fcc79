import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { clientEngine, environment, image, importEchoImage, serverEngine } from '../fixtures/chains/deploy.ts';
import type { Note } from '../fixtures/chains/echo.ts';
import { images, kubectl, kubectlJson, until } from '../harness/cluster.ts';
import { get } from '../harness/slipway.ts';
import { eventually } from '../jest/extensions.ts';

const mark = (name: string, value = 'yes') => ({ element: 'header-rewrite', with: { set: { [name]: value } } });
const marksIn = (note?: Note) =>
  Object.entries(note?.headers ?? {}).flatMap(([name, value]) => (name.startsWith('by-') ? [`${name}=${value}`] : []));

beforeAll(importEchoImage);

describe('chains', () => {
  describe('in slipway.yaml', () => {
    const preview = environment();
    afterAll(() => preview.run('down'));
    const base = {
      // twin has the server's port, so no sidecar of its own can stand in for the server.
      engines: { api: serverEngine, web: clientEngine(), twin: clientEngine(8080) },
      expose: { web: { port: 7000 }, twin: { port: 8080 }, api: { port: 8080, access: 'token' } },
    };
    const common = { server: 'api', any: [mark('by-all'), { element: 'metrics' }] };
    const twin = { client: 'twin', server: 'api', atClient: [mark('by-twin')], atServer: [mark('by-twin-server')] };
    const web = (value: string) => ({ client: 'web', server: 'api', any: [mark('by-web', value)] });
    const marks = async (client: string, host = 'api') => {
      const [http, grpc] = await preview.ask(client, [
        { protocol: 'http', address: `${host}:8080`, method: 'Plain' },
        { protocol: 'grpc', address: `${host}:9090`, method: 'Plain' },
      ]);
      expect([http!.error, grpc!.error]).toEqual([undefined, undefined]);
      expect(marksIn(grpc!.note)).toEqual(marksIn(http!.note));
      return marksIn(http!.note);
    };
    const names = async (kinds: string) =>
      (await kubectl('get', kinds, '-n', preview.state.namespace, '-o', 'name')).split('\n');
    const podsBesideWeb = async () => (await names('pods')).filter((name) => !name.startsWith('pod/web-'));

    test('a mistake in an element stops up before any write', async () => {
      preview.write({
        'slipway.yaml': { ...base, chains: [{ server: 'api', any: [{ file: 'bad.appnet' }] }] },
        'bad.appnet': 'req(rpc):\n    send(rcp, Down)\n',
      });
      const { exitCode, stderr } = await preview.run('up');
      expect([exitCode, stderr]).toEqual([2, expect.stringContaining('bad.appnet:2:10: "rcp" has no value here.')]);
      expect((await preview.run('status')).exitCode).toBe(1);
    });

    test("a client's chain comes before the chain for everyone, under each of the server's names", async () => {
      await preview.up({ ...base, chains: [common, twin, web('1')] });
      expect(await marks('web')).toEqual(['by-web=1', 'by-all=yes']);
      expect(await marks('web', `api.${preview.state.namespace}.svc.cluster.local`)).toEqual([
        'by-web=1',
        'by-all=yes',
      ]);
      expect(await marks('twin')).toEqual(['by-twin=yes', 'by-twin-server=yes', 'by-all=yes']);
    });

    test('a call from outside passes the gate, and then the chain for everyone', async () => {
      const { url } = preview.state.endpoints.api!;
      const token = String((await preview.run('token')).stdout);
      expect((await get(url)).status).toBe(401);
      const { headers } = await get(`${url}/?slipway_token=${token}`);
      for (const shown of [{ cookie: headers['set-cookie']![0]!.split(';')[0] }, { 'x-slipway-token': token }]) {
        const { body } = await get(url, { headers: shown });
        expect(marksIn(JSON.parse(body))).toEqual(['by-all=yes']);
        expect(body).not.toContain(token);
      }
    });

    test('an edit changes only its own chain', async () => {
      const before = await podsBesideWeb();
      await preview.up({ ...base, chains: [common, twin, web('2')] });
      await until('the edit to show', async () => (await marks('web')).includes('by-web=2'), 20);
      expect(await podsBesideWeb()).toEqual(before);
    });

    test('removing chains restores the direct path, and leaves the other', async () => {
      await preview.up({ ...base, chains: [web('2')] });
      await eventually(() => marks('twin'), { timeout: 20_000 }).toEqual([]);
      await eventually(() => marks('web'), { timeout: 20_000 }).toEqual(['by-web=2']);
      expect((await names('deployments,services,secrets')).filter((name) => /twin-api|proxy-api/.test(name))).toEqual(
        [],
      );
    });
  });

  describe('for engines from other sources', () => {
    const labels = { app: 'store' };
    const preview = environment({
      'compose.yaml': {
        services: {
          front: { image, command: clientEngine().command, ports: ['7000'] },
          back: { image, command: serverEngine.command },
        },
      },
      'k8s/store.yaml': {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name: 'store-v1' },
        spec: {
          selector: { matchLabels: labels },
          template: {
            metadata: { labels },
            spec: {
              containers: [
                {
                  name: 'app',
                  image,
                  command: serverEngine.command,
                  ports: [{ name: 'web', containerPort: 8080 }],
                  readinessProbe: { tcpSocket: { port: 'web' }, periodSeconds: 1 },
                },
              ],
            },
          },
        },
      },
      'k8s/service.yaml': {
        apiVersion: 'v1',
        kind: 'Service',
        metadata: { name: 'store' },
        spec: {
          selector: labels,
          ports: [
            { name: 'http', port: 80, targetPort: 'web' },
            { name: 'grpc', port: 9090 },
          ],
        },
      },
      'k8s/chain.yaml': {
        apiVersion: 'api.core.appnet.io/v1',
        kind: 'AppNetConfig',
        metadata: { name: 'guard' },
        spec: {
          processors: ['sidecar'],
          appName: 'shop',
          clientService: 'front',
          serverService: 'store',
          method: 'plain',
          proto: '<APPNET_DIR_PATH>/echo.proto',
          clientChain: [
            { name: 'ban', file: '<APPNET_DIR_PATH>/ban.appnet', parameters: { banned: '9007199254740993' } },
          ],
        },
      },
      'ban.appnet':
        "state:\n\tbanned: string\nreq(rpc):\n\tmatch get(rpc, 'sender.id') == banned:\n\t\ttrue =>\n\t\t\tsend(err('banned'), Up)\n",
    });
    afterAll(() => preview.run('down'));
    beforeAll(() =>
      preview.up({
        sources: [{ compose: 'compose.yaml' }, { manifests: 'k8s' }],
        engines: {
          check: {
            kind: 'job',
            image: images.busybox,
            command: ['sh', '-c', 'wget -qO- http://store/'],
            needs: ['store-v1'],
          },
        },
        expose: { front: { port: 7000 }, store: { port: 80 } },
        chains: [
          { server: 'back', port: 8080, any: [mark('by-sidecar')] },
          { server: 'store', backend: 'ambient', any: [mark('by-waypoint')] },
          { client: 'check', server: 'store', atClient: [mark('by-job')], atServer: [mark('by-server')] },
        ],
      }),
    );

    test("an AppNetConfig's element reads a 64-bit field of its gRPC method", async () => {
      const answers = await preview.ask(
        'front',
        [
          ['Plain', '9007199254740993'],
          ['Plain', '9007199254740992'],
          ['Fault', '9007199254740993'],
        ].map(([method, id]) => ({
          protocol: 'grpc',
          address: 'store:9090',
          method: method!,
          note: { sender: { id } },
        })),
      );
      expect(answers.map(({ status }) => status)).toEqual([403, 200, 200]);
    });

    test('a Compose service that lists no port takes a chain on the one named', async () => {
      const [answer] = await preview.ask('front', [{ protocol: 'http', address: 'back:8080', method: 'Plain' }]);
      expect(marksIn(answer!.note)).toEqual(['by-sidecar=yes']);
    });

    test('a waypoint for everyone covers calls from outside', async () => {
      expect(marksIn(JSON.parse((await get(preview.state.endpoints.store!.url)).body))).toEqual(['by-waypoint=yes']);
    });

    test('a job calls port 80 through its unprivileged sidecar, and finishes', async () => {
      const { namespace } = preview.state;
      const output = await kubectl('logs', '-n', namespace, 'job/check', '-c', 'check');
      expect(marksIn(JSON.parse(output))).toEqual(['by-job=yes', 'by-server=yes', 'by-waypoint=yes']);
      await eventually(() => kubectlJson('get', 'job/check', '-n', namespace), {
        timeout: 30_000,
        interval: 300,
      }).toMatchObject({ status: { succeeded: 1 } });
    });
  });
});

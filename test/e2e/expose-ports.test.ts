import type { V1Service } from '@kubernetes/client-node';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { curl } from '../fixtures/expose/clients.ts';
import { type Preview, Site, succeeded } from '../fixtures/expose/site.ts';
import { images, kubectl, kubectlApply, kubectlJson } from '../harness/cluster.ts';
import { startProxy } from '../harness/proxy.ts';
import { slipway } from '../harness/slipway.ts';
import { onTestFinished } from '../jest/extensions.ts';

const tcp = (more = {}) => ({ service: 'app', port: 8080, protocol: 'tcp', ...more });
const udp = (more = {}) => ({ service: 'app', port: 5300, protocol: 'udp', ...more });
const configOf = (pr: number, expose: object) => ({
  engines: {
    app: {
      image: images.busybox,
      command: ['sh', '-c', `echo ${pr} > /tmp/index.html; exec httpd -f -p 8080 -h /tmp`],
      ports: { http: 8080, udp: '5300/udp' },
      resources: { requests: { cpu: '1m' } },
    },
  },
  expose,
});

async function sharedService({ systemNamespace }: Site, namespace = 'edge'): Promise<V1Service | undefined> {
  const text = await kubectl(
    'get',
    'service',
    '-n',
    namespace,
    `ports-${systemNamespace}`,
    '--ignore-not-found',
    '-o',
    'json',
  );
  return text ? JSON.parse(text) : undefined;
}

const openPorts = async (site: Site) =>
  (await sharedService(site))?.spec!.ports!.map(({ port, protocol }) => `${protocol!.toLowerCase()} ${port}`).sort();
const portsOf = (...previews: Preview[]) =>
  previews
    .flatMap(({ endpoints }) => Object.values(endpoints).map(({ protocol, port }) => `${protocol} ${port}`))
    .sort();
const answerOf = async ({ endpoints: { raw } }: Preview) =>
  Number((await curl(`http://${raw!.host}:${raw!.port}`)).body);
const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, step) => from + step);

describe('a pool of ports', () => {
  describe('for twenty environments, each in a process of its own', () => {
    const site = new Site();
    const previews = new Map<number, Preview>();
    const up = async (pr: number, expose: object) => void previews.set(pr, await site.up(pr, configOf(pr, expose)));
    const down = (pr: number) => site.down(pr).then(() => previews.delete(pr));

    beforeAll(() => site.install('--l4-ports', '20003-20022'));
    afterAll(() => site.remove());

    test('claims at once give no port twice, and each reaches its own engine', async () => {
      expect(await sharedService(site)).toBeUndefined();
      await Promise.all(range(1, 20).map((pr) => up(pr, { raw: tcp() })));
      expect(portsOf(...previews.values())).toEqual(range(20003, 20022).map((port) => `tcp ${port}`));
      expect(await openPorts(site)).toEqual(portsOf(...previews.values()));
      expect(await Promise.all([...previews.values()].map(answerOf))).toEqual([...previews.keys()]);
    });

    test("the Service targets the router's port, not the container's", async () => {
      const { selector, ports } = (await sharedService(site))!.spec!;
      expect(selector).toEqual({ app: 'traefik' });
      expect(ports!.map(({ targetPort }) => targetPort)).toEqual(range(20003, 20022));
    });

    test('a full pool and a taken port are refused with the holder, before anything is made', async () => {
      const { port } = previews.get(7)!.endpoints.raw!;
      const [full, taken] = await Promise.all(
        [tcp(), tcp({ externalPort: port })].map((raw) => site.on(21, ['up'], configOf(21, { raw }))),
      );
      expect(full).toMatchObject({
        exitCode: 1,
        stderr: expect.stringMatching(new RegExp(`is full[^]*${port}: app-pr-7-`)),
      });
      expect(taken).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining(`${port}/tcp, which is held by app-pr-7-`),
      });
      expect((await site.on(21, ['status'])).stderr).toContain('There is no environment');
    });

    test('closing pull request 1 leaves the ports of 12 open, while ten close and ten claim more at once', async () => {
      const kept = range(11, 20);
      const before = kept.map((pr) => previews.get(pr)!.endpoints.raw);
      await Promise.all([...range(1, 10).map(down), ...kept.map((pr) => up(pr, { more: udp(), raw: tcp() }))]);
      expect(kept.map((pr) => previews.get(pr)!.endpoints.raw)).toEqual(before);
      expect(await openPorts(site)).toEqual(portsOf(...previews.values()));
      expect(await Promise.all(kept.map((pr) => answerOf(previews.get(pr)!)))).toEqual(kept);
    });

    test('the Service goes with the last port, when all release at once', async () => {
      await Promise.all(range(11, 20).map(down));
      expect(await sharedService(site)).toBeUndefined();
    });
  });

  describe('for a few', () => {
    const site = new Site();
    const up = (pr: number, expose: object) => site.up(pr, configOf(pr, expose));
    let second: Preview;

    beforeAll(() => site.install('--l4-ports', '20023-20026'));
    afterAll(() => site.remove());

    test('TCP and UDP share a number', async () => {
      const preview = await up(1, { raw: tcp({ externalPort: 20024 }), datagrams: udp({ externalPort: 20024 }) });
      expect(await openPorts(site)).toEqual(['tcp 20024', 'udp 20024']);
      expect(await answerOf(preview)).toBe(1);
    });

    test('a port that is claimed just as the last one goes is not deleted with the Service', async () => {
      await using proxy = await startProxy({ kubeconfig: site.env.KUBECONFIG });
      proxy.intercept = async ({ method, path }) => {
        if (method !== 'DELETE' || !path.includes('/edge/services/')) return;
        proxy.intercept = undefined;
        second = await up(2, { raw: tcp() });
      };
      await site.down(1, { KUBECONFIG: proxy.kubeconfig });
      expect(await openPorts(site)).toEqual(portsOf(second));
      expect(await answerOf(second)).toBe(2);
    });

    test('a config that goes to no ports frees them all', async () => {
      await up(2, {});
      expect(await sharedService(site)).toBeUndefined();
      expect(await kubectl('get', 'ingressroutetcps', '-n', second.namespace, '-o', 'name')).toBe('');
    });

    test('gc frees the port of a namespace that was deleted by hand, and --l4-keep keeps the address', async () => {
      await site.install('--l4-keep');
      const { host, port } = (await up(2, { raw: tcp() })).endpoints.raw!;
      await kubectl('delete', 'namespace', second.namespace, '--wait=false');
      expect(JSON.parse(await succeeded(slipway(['gc', '--json'], { env: site.env }))).freedPorts).toEqual([
        `${port}/tcp`,
      ]);
      expect(await sharedService(site)).toMatchObject({
        spec: { ports: [{ name: 'slipway-idle' }] },
        status: { loadBalancer: { ingress: [{ ip: host }] } },
      });
    });
  });

  // No ingress-nginx runs here, so this checks what it would read, and that a port which can't be reached fails nothing.
  test.concurrent("ingress-nginx's ConfigMaps get an entry per port, and keep those of others", async () => {
    const site = new Site();
    const namespace = `${site.systemNamespace}-nginx`;
    const theirs = { 20027: 'mail/smtp:25', 9000: 'default/example:8080' };
    await kubectlApply(
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, name: 'tcp-services' }, data: theirs },
    );
    onTestFinished(() =>
      site.remove().then(async () => void (await kubectl('delete', 'namespace', namespace, '--wait=false'))),
    );
    await site.install(
      '--l4',
      'ingress-nginx',
      '--l4-namespace',
      namespace,
      '--l4-selector',
      'app=nginx',
      '--l4-ports',
      '20027-20028',
    );
    const entries = async (name: string) =>
      (await kubectlJson<{ data?: object }>('get', 'configmap', '-n', namespace, name)).data;

    const preview = await site.up(1, configOf(1, { raw: tcp(), datagrams: udp({ externalPort: 20027 }) }));
    expect(preview.endpoints.raw!.unchecked).toContain("can't be reached from here");
    expect(await entries('tcp-services')).toEqual({ ...theirs, 20028: `${preview.namespace}/slipway-tcp-20028:20028` });
    expect(await entries('udp-services')).toEqual({ 20027: `${preview.namespace}/slipway-udp-20027:20027` });
    expect(
      (await kubectlJson<V1Service>('get', 'service', '-n', preview.namespace, 'slipway-tcp-20028')).spec!.ports,
    ).toMatchObject([{ port: 20028, targetPort: 8080 }]);

    await site.down(1);
    expect([
      await entries('tcp-services'),
      await entries('udp-services'),
      await sharedService(site, namespace),
    ]).toEqual([theirs, undefined, undefined]);
  });
});

import { type Cluster, down, extend, find, gc, list, sleep, targetOf, up, type UpRequest } from '@slipway/core';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { kubectl, kubectlApply, until } from '../harness/cluster.ts';
import { startProxy } from '../harness/proxy.ts';
import { app, idleApp, server } from '../harness/safety/app.ts';
import { namespaceOf } from '../harness/safety/holdings.ts';
import { type Installation, installOwn } from '../harness/safety/installation.ts';
import { get, uniqueRepo } from '../harness/slipway.ts';
import { onTestFinished } from '../jest/extensions.ts';

const LIMITS = {
  environments: '2',
  ttl: '2d',
  objects: '30',
  bytes: '64Ki',
  cpu: '1',
  memory: '1Gi',
  storage: '1Gi',
  pods: '3',
};

let own: Installation;
let cluster: Cluster;
beforeAll(async () => {
  own = await installOwn('limited', {
    flags: Object.entries(LIMITS).flatMap(([name, value]) => [`--max-${name}`, value]),
  });
  cluster = own.confined;
});
afterAll(() => own.remove());

const fresh = () => {
  const identity = { repo: uniqueRepo(), pr: 1 };
  const deploy = (request: Partial<UpRequest> = {}) => up(cluster, { identity, directory: idleApp(), ...request });
  return {
    identity,
    deploy,
    flags: ['--repo', identity.repo, '--pr', '1'],
    namespace: targetOf(cluster, identity).namespace,
  };
};

describe('races', () => {
  test.concurrent(
    'a pull request that is closed and reopened at once waits for the old namespace, and then serves',
    async () => {
      const { identity, deploy, namespace } = fresh();
      await deploy();
      const first = await namespaceOf(own, namespace);
      await down(cluster, identity);
      const phases: string[] = [];
      await deploy({
        directory: app('reopened'),
        onProgress: (progress) => 'message' in progress && phases.push(progress.message),
      });
      expect(phases[0]).toMatch(/^Waiting for the last .* to be removed/);
      expect((await namespaceOf(own, namespace))!.metadata.uid).not.toBe(first!.metadata.uid);
      expect((await get((await find(cluster, identity))!.endpoints.web!.url)).body).toBe('reopened\n');
    },
  );

  test.concurrent(
    'a namespace that sticks in Terminating is shown with its finalizer, by status, down and up',
    async () => {
      const { identity, deploy, namespace, flags } = fresh();
      await deploy();
      await kubectlApply({
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { name: 'held', namespace, finalizers: ['acme.example/backup'] },
      });
      onTestFinished(
        async () =>
          void (await kubectl('patch', 'configmap', 'held', '-n', namespace, '-p', '{"metadata":{"finalizers":null}}')),
      );
      await down(cluster, identity);
      await until('Kubernetes to notice', async () =>
        (await find(cluster, identity))!.heldBy!.join().includes('acme.example/backup'),
      );
      const [status, waiting, again] = await Promise.all([
        own.run(['status', ...flags]),
        own.run(['down', ...flags, '--wait', '--timeout', '5s']),
        own.run(['up', ...flags, '--timeout', '5s'], { cwd: idleApp() }),
      ]);
      expect(status).toMatchObject({
        exitCode: 0,
        stdout: expect.stringMatching(/terminating[^]*acme\.example\/backup/),
      });
      for (const result of [waiting, again])
        expect(result).toMatchObject({
          exitCode: 1,
          stderr: expect.stringMatching(/still terminating[^]*acme\.example\/backup/),
        });
    },
  );

  test.concurrent.each(['extend', 'a push'])(
    '%s that comes after the sweep has seen an environment as expired keeps it',
    async (rescue) => {
      const { identity, deploy } = fresh();
      await deploy({ ttl: '1s' });
      await until('it to expire', async () => Date.parse((await find(cluster, identity))!.expiresAt!) < Date.now());
      await using proxy = await startProxy({ kubeconfig: own.kubeconfig });
      let rescuing: Promise<unknown> | undefined;
      proxy.intercept = async ({ method, path }) => {
        if (method !== 'GET' && path.includes('/leases'))
          await (rescuing ??= rescue === 'extend' ? extend(cluster, identity, '1h') : deploy({ ttl: '1h' }));
      };
      const result = await own.run(['gc', '--repo', identity.repo], { env: { KUBECONFIG: proxy.kubeconfig } });
      expect(rescuing).toBeDefined();
      expect(result).toMatchObject({ exitCode: 0, stdout: 'Nothing to sweep.' });
      expect(await find(cluster, identity)).toMatchObject({ status: 'ready' });
    },
  );
});

describe('a limit names itself and the way to make room', () => {
  const engine = (more: object) => ({ engines: { web: { ...server('big'), ...more } } });
  const many = Object.fromEntries(
    Array.from({ length: 10 }, (_, index) => [`web-${index}`, { ...server('idle'), replicas: 0 }]),
  );

  test.concurrent.each<[string, object, RegExp]>([
    ['ttl', { ttl: '3d' }, /3d is over the longest lifetime of 2d\. Ask for less/],
    ['objects', { engines: many }, /objects, over its quota of 30\. Leave some out/],
    [
      'bytes',
      engine({ files: { '/big': 'x'.repeat(100_000) } }),
      /over its quota of 64Ki\. Build large files into an image/,
    ],
    ['cpu', engine({ resources: { requests: { cpu: 2 } } }), /2 cores, over its quota of 1\. Lower/],
    ['memory', engine({ resources: { requests: { memory: '2Gi' } } }), /of memory, over its quota of 1Gi\. Lower/],
    [
      'storage',
      engine({ volumes: { data: { path: '/data', size: '2Gi' } } }),
      /of storage, over its quota of 1Gi\. Lower/,
    ],
    ['pods', engine({ replicas: 4 }), /4 pods, over its quota of 3\. Lower "replicas"/],
  ])('--max-%s, before anything is created', async (flag, config, message) => {
    const { deploy, namespace } = fresh();
    const refusal = deploy({ directory: idleApp(config) });
    await expect(refusal).rejects.toThrow(message);
    await expect(refusal).rejects.toThrow(`slipway install --max-${flag}`);
    expect(await namespaceOf(own, namespace)).toBeUndefined();
  });

  test.concurrent('--max-ttl, for extend', async () => {
    const { identity, deploy } = fresh();
    await deploy({ ttl: '1d' });
    await expect(extend(cluster, identity, '2d')).rejects.toThrow(/over the longest lifetime of 2d.*--max-ttl/);
  });

  test.concurrent('--max-environments, even for runs that start together, and never for an update', async () => {
    const repo = uniqueRepo();
    const deploy = (pr: number) => up(cluster, { identity: { repo, pr }, directory: idleApp() });
    const live = async () => (await list(cluster, { repo })).filter(({ status }) => status !== 'terminating');
    const refusal = /limit of 2 environments\. Take one down.*--max-environments/;
    const results = await Promise.allSettled([1, 2, 3, 4].map(deploy));
    // Rivals for the last place may all stand back.
    const refused = results.flatMap((result) => (result.status === 'rejected' ? [result.reason.message] : []));
    expect(refused.length).toBeGreaterThanOrEqual(2);
    for (const message of refused) expect(message).toMatch(refusal);
    expect(await live()).toHaveLength(4 - refused.length);
    for (let pr = 10; (await live()).length < 2; pr++) await deploy(pr);
    const [first] = await live();
    await expect(deploy(5)).rejects.toThrow(refusal);
    await deploy(first!.identity.pr!);
    await down(cluster, first!.name);
    expect(await deploy(5)).toMatchObject({ outcome: 'deployed' });
  });
});

describe('state in a newer format', () => {
  const REFUSAL = /stored in format 99, and this version of Slipway reads format \d\. Upgrade Slipway/;

  test.concurrent.each(['namespace', 'state'])('is refused and left as it is, when the %s has it', async (holder) => {
    const { identity, deploy, namespace } = fresh();
    await deploy();
    onTestFinished(async () => void (await kubectl('delete', 'namespace', namespace, '--wait=false')));
    await kubectl(
      'label',
      '--overwrite',
      '-n',
      namespace,
      holder === 'state' ? 'secret/slipway-state' : `namespace/${namespace}`,
      'slipway.dev/format=99',
    );
    const read = () =>
      kubectl(
        'get',
        '-n',
        namespace,
        `namespace/${namespace}`,
        'secret/slipway-state',
        'deployment/web',
        '-o',
        'jsonpath={.items[*].metadata.annotations} {.items[*].data} {.items[*].spec}',
      );
    const before = await read();
    await expect(deploy({ directory: app() })).rejects.toThrow(REFUSAL);
    await expect(sleep(cluster, identity)).rejects.toThrow(REFUSAL);
    await gc(cluster, { repo: identity.repo, sleepAfter: '1ms' });
    expect(await read()).toBe(before);
  });
});

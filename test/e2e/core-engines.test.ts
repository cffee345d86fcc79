import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { images, kubectl, kubectlJson, until } from '../harness/cluster.ts';
import { objectsIn, pageEngine, pageOf, podsOf, preview } from '../harness/preview.ts';
import { get, writeFiles } from '../harness/slipway.ts';

const KEY = 'sk_test_4eC39HqLyjWDarjtT1zdp7dc';
const redis = ['redis-cli', '-h', 'db', '--no-auth-warning', '-a', '${{ generated.db }}'];
const engines = {
  db: {
    kind: 'stateful',
    image: images.redis,
    command: ['redis-server', '--dir', '/data', '--appendonly', 'yes', '--requirepass', '${{ generated.db }}'],
    ports: { redis: 6379 },
  },
  seed: { kind: 'job', image: images.redis, command: [...redis, 'incr', 'runs'], needs: ['db'] },
  once: {
    kind: 'pod',
    image: images.busybox,
    command: ['sh', '-c', 'trap exit TERM; sleep 999 & wait'],
    ports: { dns: '5353/udp' },
  },
  web: pageEngine('cat /etc/site/greeting /work/made; /bin/hello; echo $URL $NUMBER $KEPT; echo "key is $KEY" >&2', {
    needs: ['seed'],
    replicas: 2,
    env: { URL: '${{ expose.web.url }}', KEY: '${{ secrets.KEY }}', NUMBER: 8, KEPT: '$HOME-${X}-$(Y)' },
    files: { '/etc/site': { from: 'site' }, '/bin/hello': { from: 'hello.sh' } },
    volumes: { work: { path: '/work', type: 'temporary' } },
    init: { make: { image: images.busybox, command: ['sh', '-c', 'echo from-init >/work/made'] } },
    sidecars: {
      ticker: { image: images.busybox, command: ['sh', '-c', 'trap exit TERM; echo tick; sleep 999 & wait'] },
    },
    ready: { http: '/' },
    resources: { requests: { cpu: '5m', memory: '8Mi' } },
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    tolerations: [{ key: 'spot', operator: 'Exists' }],
  }),
};
const config = { engines, expose: { web: { port: 'http' } } };
const flags = ['--secret', `KEY=${KEY}`];

describe('an environment with engines of every kind', () => {
  const app = preview({ 'site/greeting': 'hello\n', 'hello.sh': '#!/bin/sh\necho from-script\n' });
  let environment;
  const runs = () =>
    kubectl(
      'exec',
      '-n',
      environment.namespace,
      'db-0',
      '--',
      'sh',
      '-c',
      'redis-cli --no-auth-warning -a "$(env | sed -n "s/^SLIPWAY_SECRET_[^=]*=//p")" get runs',
    );

  beforeAll(async () => {
    environment = await app.up(config, flags);
  });
  afterAll(() => app.run('down'));

  test('serves its files, variables and init output on an unguessable URL as soon as up returns', async () => {
    const { url } = environment.endpoints.web;
    expect(url).toMatch(/^http:\/\/web-app-pr-1-[0-9a-f]{16}\.preview\.localhost$/);
    expect(await pageOf(environment)).toBe(`hello\nfrom-init\nfrom-script\n${url} 8 $HOME-\${X}-$(Y)`);
    expect(environment).toMatchObject({ status: 'ready', platforms: [expect.stringMatching(/^linux\//)] });
  });

  test('runs a job after what it needs, and shows each engine in status', async () => {
    expect(await runs()).toBe('1');
    const { engines: shown, timeline } = await app.json('status');
    expect(Object.fromEntries(shown.map(({ name, state, replicas }) => [name, `${state} ${replicas.ready}`]))).toEqual({
      db: 'ready 1',
      once: 'ready 1',
      seed: 'completed 0',
      web: 'ready 2',
    });
    const steps = timeline.map(({ engine, message }) => `${engine} ${message}`);
    expect(steps.indexOf('db ready')).toBeLessThan(steps.indexOf('seed starting'));
    expect((await app.run('status')).stdout).toMatch(/web +service +ready +2\/2/);
  });

  test('gets the namespace guards, and no engine gets an API token', async () => {
    const { metadata } = await kubectlJson<{ metadata }>('get', 'namespace', environment.namespace);
    expect(metadata.labels['pod-security.kubernetes.io/enforce']).toBe('baseline');
    const guards = await objectsIn(environment, 'resourcequota,limitrange,networkpolicy');
    const defaults = Object.fromEntries(
      guards.filter((each) => each.metadata.name === 'slipway-defaults').map(({ kind, spec }) => [kind, spec]),
    );
    expect(defaults.NetworkPolicy.ingress).toEqual([{ from: [{ podSelector: {} }] }]);
    expect(defaults.LimitRange.limits[0].defaultRequest).toEqual({ cpu: '10m', memory: '32Mi' });
    expect(defaults.ResourceQuota.hard['services.loadbalancers']).toBe('0');
    for (const { spec, metadata } of await objectsIn(environment, 'pods')) {
      expect(spec).toMatchObject({
        automountServiceAccountToken: false,
        serviceAccountName: metadata.labels['slipway.dev/engine'],
      });
    }
  });

  test('keeps secret values out of its plan, logs and dump', async () => {
    const [plan, logs] = await Promise.all([
      app.run('plan', flags),
      app.run('logs'),
      app.run('dump', ['--output', 'out']),
    ]);
    const files = readdirSync(join(app.cwd, 'out'), { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    const dumped = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8')).join('\n');
    expect(parseAllDocuments(plan.stdout).map((document) => document.get('kind'))).toEqual(
      expect.arrayContaining(['StatefulSet', 'Job', 'Pod', 'Deployment', 'Secret', 'Ingress']),
    );
    expect(logs.stdout).toContain('web | key is ***');
    expect(logs.stdout).toContain('web/ticker | tick');
    expect(dumped).toContain('key is ***');
    expect(dumped).toContain('kind: StatefulSet');
    for (const text of [plan.stdout, logs.stdout, dumped])
      expect(text).not.toMatch(new RegExp(`${KEY}|${btoa(KEY).slice(0, 30)}`));
  });

  test('is left alone by a deploy that changes nothing', async () => {
    const before = await objectsIn(environment, 'pods');
    expect((await app.up(config, flags)).changes).toEqual({ created: [], updated: [], removed: [] });
    const uids = (pods) => pods.map(({ metadata }) => metadata.uid);
    expect(uids(await objectsIn(environment, 'pods'))).toEqual(uids(before));
  });

  test('restarts only the engine whose file changed, and prunes what is gone', async () => {
    const before = await podsOf(environment);
    const following = app.run('logs', ['--follow', '--engine', 'web', '--container', 'web', '--json']);
    const followed = new Set();
    following.stdout.on('data', (chunk) =>
      String(chunk)
        .match(/"pod":"[^"]+"/g)
        ?.forEach((pod) => followed.add(pod)),
    );
    await until('the first log lines', () => followed.size === 2, 30);

    writeFiles(app.cwd, { 'site/greeting': 'bonjour\n' });
    const { changes } = await app.up({ ...config, engines: { ...engines, once: undefined } }, flags);
    expect(await pageOf(environment)).toMatch(/^bonjour/);
    expect(changes.updated).toEqual(['Deployment.apps/web']);
    expect(changes.removed.toSorted()).toEqual([
      expect.stringMatching(/^ConfigMap\/web-/),
      'Pod/once',
      'Service/once',
      'ServiceAccount/once',
    ]);
    expect(await podsOf(environment)).toEqual({
      db: before.db,
      seed: before.seed,
      web: expect.not.stringMatching(before.web),
    });

    await until('logs --follow to pick up the new pods', () => followed.size === 4, 30);
    following.kill('SIGINT');
    expect((await following).exitCode).toBe(0);
  });

  test('has edits by hand put right by the next deploy', async () => {
    const edit = (...args) => kubectl('-n', environment.namespace, ...args);
    await edit('set', 'env', 'deployment/web', 'NUMBER=9', 'ADDED=1');
    await Promise.all([
      edit('scale', 'deployment/web', '--replicas=1'),
      edit('delete', 'service', 'web'),
      edit('delete', 'networkpolicy', 'slipway-defaults'),
    ]);
    await app.up(undefined, flags);
    const [{ spec }] = await objectsIn(environment, 'deployments');
    expect(spec.replicas).toBe(2);
    expect(spec.template.spec.containers[0].env.map(({ name }) => name)).not.toContain('ADDED');
    expect(await pageOf(environment)).toContain(' 8 ');
    await edit('get', 'networkpolicy', 'slipway-defaults');
  });

  test('keeps its data and generated password through sleep and wake, without running its job again', async () => {
    expect((await app.json('sleep')).status).toBe('sleeping');
    await until('the pods to stop', async () => Object.keys(await podsOf(environment)).join() === 'seed', 60);
    expect((await app.run('restart', ['--engine', 'web'])).stderr).toContain('is asleep');
    expect((await app.json('wake')).status).toBe('ready');
    expect(await pageOf(environment)).toMatch(/^bonjour/);
    expect(await runs()).toBe('1');
  });

  test('runs a job again on restart, and names the engines when given a wrong one', async () => {
    await app.json('restart', ['--engine', 'seed']);
    expect(await runs()).toBe('2');
    expect(await app.run('restart', ['--engine', 'wbe'])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('It has: db, seed, web.'),
    });
  });

  test('goes down without a config, more than once, and its URL stops', async () => {
    const down = () => app.run('down', [], { cwd: '/' });
    expect((await down()).exitCode).toBe(0);
    expect(await objectsIn(environment, 'ingresses,pods')).toEqual([]);
    const { url } = environment.endpoints.web;
    await until(
      'the URL to stop',
      async () => (await get(url, { signal: AbortSignal.timeout(2000) })).status === 404,
      30,
    );
    expect((await down()).exitCode).toBe(0);
    expect((await app.run('down', ['--wait'])).exitCode).toBe(0);
    expect(await kubectl('get', 'namespace', environment.namespace, '--ignore-not-found')).toBe('');
    expect(await down()).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('nothing was removed') });
  });
});

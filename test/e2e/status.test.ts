import { expect, test } from '@jest/globals';
import { openShop, SHOP } from '../fixtures/action/shop.ts';
import { scheduled } from '../harness/action.ts';
import { images, kubectl, until } from '../harness/cluster.ts';
import { tokens } from '../harness/github.ts';
import { pageEngine, preview } from '../harness/preview.ts';
import { idleApp } from '../harness/safety/app.ts';
import { repository, slipway, uniqueRepo } from '../harness/slipway.ts';
import { onTestFinished } from '../jest/extensions.ts';

const DAY = 86_400_000;
const inEngine = ({ namespace }, engine, script) =>
  kubectl('exec', '-n', namespace, `deploy/${engine}`, '--', 'sh', '-c', script);
const listedAs = (app, status) =>
  until(`the list to say ${status}`, async () => (await app.listed()).find((one) => one.status === status), 90);

test.concurrent("a rollback is remembered through sleep and trouble, with the failed job's log", async () => {
  await using app = preview();
  const config = (script) => ({
    engines: {
      web: pageEngine('echo shop', { ready: { http: '/index.html' } }),
      seed: { kind: 'job', image: images.busybox, command: ['sh', '-c', script] },
    },
    expose: { web: { port: 'http' } },
  });
  const first = await app.up(config('true'), ['--sha', '1111111', '--title', 'Buy Initech', '--branch', 'takeover']);
  expect((await app.tryUp(config('echo duplicate key; exit 1'), ['--sha', '2222222'])).exitCode).toBe(1);

  const stored = await kubectl('get', 'namespace', first.namespace, '-o', 'yaml');
  expect(stored).not.toMatch(new RegExp(`${first.endpoints.web.host}|duplicate key|Initech|takeover|busybox`));

  await app.json('sleep');
  const rolledBack = { status: 'rolled-back', commit: { sha: '1111111' }, diagnosis: { cause: 'job', engine: 'seed' } };
  expect(await app.json('wake')).toMatchObject(rolledBack);
  const detail = await app.json('status');
  expect(detail).toMatchObject(rolledBack);
  expect(detail.engines.find(({ name }) => name === 'seed').state).toBe('failed');
  expect((await app.run('logs', ['--engine', 'seed'])).stdout).toContain('duplicate key');

  await inEngine(first, 'web', 'mv /tmp/index.html /tmp/away');
  const degraded = { status: 'degraded', lastDeploy: 'rolled-back', diagnosis: { cause: 'not-ready', engine: 'web' } };
  expect(await listedAs(app, 'degraded')).toMatchObject(degraded);
  const { diagnosis, ...now } = await app.json('status');
  expect({ ...now, diagnosis }).toMatchObject(degraded);
  expect([diagnosis.summary, ...diagnosis.events].join()).toMatch(/fails its readiness check.*404/s);
  await inEngine(first, 'web', 'mv /tmp/away /tmp/index.html');
  expect(await listedAs(app, 'rolled-back')).toMatchObject(rolledBack);
});

test.concurrent('a preview that crashes is degraded, and ready when it heals, though a restart failed', async () => {
  await using app = preview();
  const isUp = 'wget -q -O /dev/null http://backend:8080/index.html';
  const script = `${isUp} || exit 3; httpd -p 8080; trap exit TERM; until [ -e /tmp/die ]; do sleep 0.1; done; exit 3`;
  const web = { image: images.busybox, command: ['sh', '-c', script], ports: { http: 8080 }, needs: ['backend'] };
  const backend = pageEngine('echo up');
  const environment = await app.up({ engines: { backend, web }, expose: {} });

  await inEngine(environment, 'backend', 'mv /tmp/index.html /tmp/away');
  await inEngine(environment, 'web', 'touch /tmp/die').catch(() => {});
  await until('the crash to be listed', async () => (await app.listed())[0].diagnosis?.cause === 'crash', 90);
  expect((await app.run('restart', ['--engine', 'web', '--timeout', '5s'])).exitCode).toBe(1);
  expect(await app.json('extend')).toMatchObject({ status: 'degraded', diagnosis: { engine: 'web' } });

  await inEngine(environment, 'backend', 'mv /tmp/away /tmp/index.html');
  // A new pod saves waiting out the kubelet's back-off.
  await kubectl('delete', 'pod', '-n', environment.namespace, '-l', 'slipway.dev/engine=web', '--wait=false');
  expect((await listedAs(app, 'ready')).diagnosis).toBeUndefined();
  expect((await app.json('status')).status).toBe('ready');
});

test.concurrent('unpinning gives back the expiry that an environment had', async () => {
  const [repo, cwd] = [uniqueRepo(), idleApp()];
  const run = async (...args) =>
    JSON.parse((await slipway([...args, '--repo', repo, '--pr', '1', '--json'], { cwd, reject: true })).stdout);
  onTestFinished(() => run('down'));
  await run('up');
  const { expiresAt } = await run('extend', '--by', '7d');
  expect(Date.parse(expiresAt) - Date.now()).toBeGreaterThan(9 * DAY);
  expect(await run('pin')).toMatchObject({ pinned: true, expiresAt: null });
  expect(await run('up')).toMatchObject({ pinned: true, expiresAt: null });
  expect(await run('unpin')).toMatchObject({ pinned: false, expiresAt });
});

test.concurrent("the comment follows the CLI's changes, and a sweep makes up for those without a token", async () => {
  const shop = await openShop();
  const cwd = repository({ 'slipway.yaml': SHOP });
  const token = { GITHUB_TOKEN: tokens.workflow, GITHUB_API_URL: shop.github.apiUrl };
  const cli = (args, env = {}) => slipway([...args, '--repo', shop.repo], { cwd, env, reject: true });
  const { namespace } = (await shop.run(shop.pull.opened)).outputs;

  const written = await shop.comment();
  await cli(['gc'], token);
  expect(await shop.comment()).toBe(written);

  await cli(['up', '--pr', '1', '--sha', 'abcdef0'], token);
  expect(await shop.comment()).toMatch(/is ready.*abcdef0/s);
  await cli(['sleep', '--pr', '1'], token);
  expect(await shop.comment()).toContain('is asleep');
  await cli(['wake', '--pr', '1']);
  await shop.run(scheduled(shop.repo));
  expect(await shop.comment()).toContain('is ready');

  const calls = shop.github.calls.length;
  await cli(['gc'], token);
  expect(shop.github.calls.slice(calls).filter(({ route }) => /\d\/comments|comments\/\d/.test(route))).toEqual([]);
  await kubectl('scale', '-n', namespace, 'deploy/web', '--replicas=0');
  await until('it to be degraded', async () => (await cli(['list'])).stdout.includes('degraded'));
  await cli(['gc'], token);
  expect(await shop.comment()).toMatch(/is degraded.*web has no pod/s);

  await cli(['down', '--pr', '1'], token);
  expect(await shop.comment()).toContain('was removed');
});

test.concurrent(
  "a sweep corrects the comment of a preview that went without a token, and not another cluster's",
  async () => {
    const shop = await openShop();
    const cli = (args, env = {}) => slipway([...args, '--repo', shop.repo], { env, reject: true });
    const token = { GITHUB_TOKEN: tokens.workflow, GITHUB_API_URL: shop.github.apiUrl };
    await shop.run(shop.pull.opened, { name: 'Shop front' });
    await cli(['down', '--pr', '1', '--name', 'Shop front']);

    const [{ id, body }] = await shop.pull.comments();
    const rewrite = (text) =>
      fetch(`${shop.github.apiUrl}/repos/${shop.repo}/issues/comments/${id}`, {
        method: 'PATCH',
        headers: { authorization: `token ${tokens.workflow}`, 'content-type': 'application/json' },
        body: JSON.stringify({ body: text }),
      });
    const elsewhere = body.replaceAll('.preview.localhost', '.eu.preview.localhost');
    await rewrite(elsewhere);
    await cli(['gc'], token);
    expect(await shop.comment()).toBe(elsewhere);

    await rewrite(body);
    expect((await cli(['gc'], token)).stderr).toBe('');
    expect(await shop.comment()).toContain('Preview `Shop front` was removed');
    expect(shop.github.deployments(shop.repo).map(({ state }) => state)).toEqual(['inactive']);
  },
);

test.concurrent('a closed pull request removes nothing that was deployed from another GitHub', async () => {
  const idle = { engines: { web: pageEngine('true', { replicas: 0 }) }, expose: {} };
  const files = { 'slipway.yaml': JSON.stringify(idle) };
  const shop = await openShop(files);
  const cli = (args, env = {}) =>
    slipway([...args, '--repo', shop.repo], { cwd: repository(files), env, reject: true });
  shop.pull.opened.payload.pull_request.html_url = `https://enterprise.example/${shop.repo}/pull/1`;
  await shop.run(shop.pull.opened, { 'github-token': '' });
  await cli(['up', '--pr', '1']);
  await shop.pull.close();

  const token = { GITHUB_TOKEN: tokens.person, GITHUB_API_URL: shop.github.apiUrl };
  for (const GITHUB_SERVER_URL of ['https://github.com', ''])
    expect(await cli(['gc'], { ...token, GITHUB_SERVER_URL })).toMatchObject({
      stdout: 'Nothing to sweep.',
      stderr: expect.stringContaining('was deployed from enterprise.example'),
    });
  expect((await cli(['gc'], { ...token, GITHUB_SERVER_URL: 'https://enterprise.example' })).stdout).toMatch(/^Removed/);
});

import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { BOT, type GitHub, type PullRequestHandle, startGitHub, tokens } from '../../../test/harness/github.ts';
import type { Environment } from '../model/environment.ts';
import { Reporter, type ReporterOptions, updatePullRequest } from './reporter.ts';

const repo = 'acme/shop';
let github: GitHub;
let pull: PullRequestHandle;
let warnings: string[];

beforeEach(async () => {
  github = await startGitHub();
  pull = await github.openPullRequest(repo);
  warnings = [];
});
afterEach(() => github.close());

function environmentOf(push: number, { pr = pull.number, name = undefined as string | undefined } = {}) {
  const full = `shop-pr-${pr}${name ? `-${name}` : ''}`;
  const host = `${full}.preview.example`;
  return {
    name: full,
    namespace: `preview-${full}`,
    identity: { repo, pr, name },
    status: 'ready',
    via: 'action',
    commit: { sha: String(push).repeat(40).slice(0, 40) },
    expiresAt: '2030-01-01T00:00:00Z',
    endpoints: { web: { protocol: 'http', url: `https://${host}`, host, port: 443, service: 'web' } },
  } as unknown as Environment;
}

function reporterOf(environment: Environment, push: number, options: Partial<ReporterOptions> = {}) {
  return new Reporter({
    credentials: { token: tokens.workflow, apiUrl: github.apiUrl },
    preview: environment,
    run: { id: `run-${push}`, order: push },
    onWarning: (message) => warnings.push(message),
    ...options,
  });
}

async function deploy(push: number, environment = environmentOf(push), options: Partial<ReporterOptions> = {}) {
  const reporter = reporterOf(environment, push, options);
  await reporter.publish({ type: 'deploying', environment, commit: environment.commit });
  await reporter.publish({ type: 'current', environment });
}

const states = () => github.deployments(repo).map(({ state }) => state);
const bodies = async () => (await pull.comments()).map(({ body }) => body);

test('three pushes edit one comment, though it is on page two and others quote or paste its marker', async () => {
  for (let index = 0; index < 101; index++) await pull.comment(`Remark ${index}`);
  await deploy(1);
  const ours = (await pull.comments()).at(-1)!;
  const quotes = [
    await pull.comment(`> ${ours.body}`),
    await pull.comment(ours.body),
    await pull.comment(`> ${ours.body}`, tokens.workflow),
  ];
  await deploy(2);
  await deploy(3);

  const comments = await pull.comments();
  expect(comments).toHaveLength(105);
  expect(comments[101]).toMatchObject({
    id: ours.id,
    user: { login: BOT },
    body: expect.stringContaining('`3333333`'),
  });
  expect(comments.slice(102).map(({ body }) => body)).toEqual(quotes.map(({ body }) => body));
  expect(warnings).toEqual([]);
});

test("a personal token edits its own comment and nobody else's", async () => {
  const credentials = { token: tokens.person, apiUrl: github.apiUrl };
  const planted = await pull.comment('<!-- slipway shop-pr-1 99 -->\nMine');
  await deploy(1, environmentOf(1), { credentials });
  await deploy(2, environmentOf(2), { credentials });
  expect(await bodies()).toEqual([planted.body, expect.stringContaining('`2222222`')]);
});

test('of two successful deployments only the newer is active, and after the teardown neither', async () => {
  await deploy(1);
  await deploy(2);
  expect(states()).toEqual(['inactive', 'success']);
  expect(github.deployments(repo)[1]!.statuses[0]!.environment_url).toBe('https://shop-pr-1.preview.example');
  await reporterOf(environmentOf(2), 3).publish({ type: 'removed', reason: 'Closed.' });
  expect(states()).toEqual(['inactive', 'inactive']);
  expect(await bodies()).toEqual([expect.not.stringContaining('preview.example')]);
});

test('fifty closed pull requests leave one GitHub environment, and only the open one active', async () => {
  await deploy(1);
  const credentials = { token: tokens.workflow, apiUrl: github.apiUrl };
  const closed = Array.from({ length: 50 }, (_, index) => environmentOf(1, { pr: index + 2 }));
  await Promise.all(
    closed.map(async (environment) => {
      await deploy(1, environment, { comment: false });
      await reporterOf(environment, 2, { credentials, comment: false }).publish({ type: 'removed', reason: 'Closed.' });
    }),
  );
  expect(new Set(github.deployments(repo).map(({ environment }) => environment))).toEqual(new Set(['preview']));
  expect(states()).toEqual(['success', ...closed.map(() => 'inactive')]);
});

test('a failed update leaves the last good deployment active, and its address in the comment', async () => {
  await deploy(1);
  const reporter = reporterOf(environmentOf(2), 2);
  const { commit } = environmentOf(2);
  await reporter.publish({ type: 'deploying', environment: environmentOf(2), commit });
  await reporter.publish({
    type: 'failed',
    problem: 'web exited',
    commit,
    environment: { ...environmentOf(1), status: 'rolled-back' },
  });
  expect(states()).toEqual(['success', 'failure']);
  expect(await bodies()).toEqual([
    expect.stringMatching(/failed to update.*web exited.*still runs `1111111`.*preview\.example/s),
  ]);
});

test("an older run that reports last leaves the newer run's comment and deployment", async () => {
  const older = reporterOf(environmentOf(1), 1);
  await older.publish({ type: 'deploying', environment: environmentOf(1), commit: environmentOf(1).commit });
  await deploy(2);
  await older.publish({ type: 'current', environment: environmentOf(1) });
  expect(await bodies()).toEqual([expect.stringContaining('`2222222`')]);
  expect(states()).toEqual(['inactive', 'success']);
});

test('two previews of one pull request that report at once share one comment', async () => {
  github.delay = 40;
  await Promise.all(['admin', 'shop'].map((name) => deploy(1, environmentOf(1, { name }))));
  expect(await bodies()).toEqual([expect.stringMatching(/`admin` is ready.*`shop` is ready/s)]);
  expect(states()).toEqual(['success', 'success']);
});

test('writes whose replies are lost make no second comment and no second active deployment', async () => {
  const lost = new Set<string>();
  github.intercept(async ({ method, route }, answer) => {
    if (method === 'GET' || lost.has(route)) return undefined;
    lost.add(route);
    await answer();
    return 'reset';
  });
  await deploy(1);
  expect(await bodies()).toEqual([expect.stringContaining('is ready')]);
  expect(states().filter((state) => state !== 'inactive')).toEqual(['success']);
  expect(warnings).toEqual([]);
});

test('a short rate limit is waited out', async () => {
  const stop = github.intercept(() => {
    stop();
    return { status: 429, headers: { 'retry-after': '1' }, body: { message: 'Secondary rate limit' } };
  });
  await reporterOf(environmentOf(1), 1, { environment: '' }).publish({
    type: 'current',
    environment: environmentOf(1),
  });
  expect(github.calls[1]!.at - github.calls[0]!.at).toBeGreaterThanOrEqual(1000);
  expect(await bodies()).toHaveLength(1);
});

test('a read-only token gives a warning that names each missing permission', async () => {
  await deploy(1, environmentOf(1), { credentials: { token: tokens.readOnly, apiUrl: github.apiUrl } });
  expect(warnings.sort()).toEqual([
    expect.stringContaining('pull-requests: write'),
    expect.stringContaining('deployments: write'),
  ]);
});

test('a change outside a workflow writes nothing to a pull request that has no comment', async () => {
  const credentials = { token: tokens.workflow, apiUrl: github.apiUrl };
  expect(await updatePullRequest(credentials, environmentOf(1), { removed: 'It expired.' })).toEqual([]);
  expect(github.calls.filter(({ method }) => method !== 'GET')).toEqual([]);
});

test('once the rollout has ended, a push waits for five requests in two rounds', async () => {
  await deploy(1);
  const reporter = reporterOf(environmentOf(2), 2);
  await reporter.publish({ type: 'deploying', environment: environmentOf(2), commit: environmentOf(2).commit });
  const before = github.calls.length;
  await reporter.publish({ type: 'current', environment: environmentOf(2) });
  const routes = github.calls.slice(before).map(({ route }) => route.replace(`/repos/${repo}`, ''));
  expect(routes.sort()).toEqual([
    'GET /deployments/2/statuses',
    'GET /issues/1/comments',
    'PATCH /issues/comments/1',
    'POST /deployments/1/statuses',
    'POST /deployments/2/statuses',
  ]);
});

test('when the sweep finds a deploy interrupted, its deployment fails and the last good one stays', async () => {
  await deploy(1);
  await reporterOf(environmentOf(2), 2).publish({
    type: 'deploying',
    environment: environmentOf(2),
    commit: environmentOf(2).commit,
  });
  await updatePullRequest({ token: tokens.workflow, apiUrl: github.apiUrl }, { ...environmentOf(2), status: 'failed' });
  expect(states()).toEqual(['success', 'failure']);
  expect(await bodies()).toEqual([expect.stringContaining('Preview failed')]);
});

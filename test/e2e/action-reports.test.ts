import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { marked } from 'marked';
import { expect, test } from '@jest/globals';
import { isAlive, openShop, served, shaOf, SHOP } from '../fixtures/action/shop.ts';
import { ROOT } from '../harness/action.ts';
import { images, kubectl, until } from '../harness/cluster.ts';
import { tokens, type WorkflowEvent } from '../harness/github.ts';
import { slipway, uniqueRepo } from '../harness/slipway.ts';
import { expectWithNote } from '../jest/extensions.ts';

function fromFork({ payload, ...event }: WorkflowEvent): WorkflowEvent {
  const pull = payload.pull_request!;
  return {
    ...event,
    payload: { ...payload, pull_request: { ...pull, head: { ...pull.head, repo: { full_name: 'visitor/shop' } } } },
  };
}

test.concurrent('a crash is explained without its secrets, and hostile text stays text', async () => {
  const secret = 'planted#s3cret/+value';
  const script = [
    'echo "key $KEY"; printf %s "$KEY" | base64; echo "made $MADE."; echo "$TITLE"',
    "echo '::set-output name=url::http://evil.example'; echo 'x ##[error]forged'; echo '```'",
    "echo '<!-- slipway other 9 -->'; echo '<img src=x> @all'; exit 3",
  ].join('\n');
  const env = { KEY: '${{ secrets.KEY }}', MADE: '${{ generated.made }}', TITLE: '${{ pr.title }}' };
  const config = { engines: { web: { kind: 'job', image: images.busybox, command: ['sh', '-c', script], env } } };
  const details = { title: '\r::notice::forged [a](http://evil.example)', branch: 'a`b`<img/src=x>@all|c' };
  const shop = await openShop({ 'slipway.yaml': JSON.stringify(config) }, details);

  const { exitCode, log, outputs, summary, masked } = await shop.run(shop.pull.opened, { secrets: `KEY=${secret}` });
  expectWithNote({ exitCode, status: outputs.status, url: outputs.url }, log).toEqual({
    exitCode: 1,
    status: 'failed',
    url: '',
  });
  expect(masked).toContain(secret);
  const everything = JSON.stringify([log, outputs, summary, shop.github.calls]);
  expect(everything).not.toContain('s3cret');
  expect(everything).not.toContain(btoa(secret).slice(0, 16));
  expect([...log.matchAll(/^\s*::([\w-]+)|##\[/gm)].map(([, command]) => command)).toEqual([
    'group',
    'endgroup',
    'error',
  ]);
  for (const markdown of [await shop.comment(), summary]) {
    expect(markdown).toMatch(/code 3.*key \*\*\*.*made \*\*\*\..*<img src=x>/s);
    const outsideCode = (await marked(markdown)).replace(/<code.*?<\/code>/gs, '');
    expect(outsideCode).not.toMatch(/img|@all|evil|forged|slipway other/);
  }
  expect(shop.deployments()).toEqual(['failure']);
});

test.concurrent(
  "a mistake in the config is annotated on its line, and the comment keeps the running preview's URL",
  async () => {
    const shop = await openShop({
      'app/slipway.yaml': SHOP,
      'app/typo.yaml': SHOP.replace('ports:', 'prots:'),
    });
    const { outputs } = await shop.run(shop.pull.opened, { directory: 'app' });
    const { url } = outputs;
    expect(outputs).toMatchObject({ status: 'ready', platforms: expect.stringMatching(/^linux\//) });
    expect(JSON.parse(outputs.endpoints!)).toEqual({
      web: { protocol: 'http', url, host: new URL(url!).host, port: 80 },
    });

    const { exitCode, log } = await shop.run(await shop.pull.push(), { directory: 'app', config: 'typo.yaml' });
    expect(exitCode).toBe(1);
    expect(log).toMatch(/^::error file=app\/typo.yaml,line=8\b.*"ports"/m);
    expect(await shop.comment()).toMatch(new RegExp(`failed to update.*typo.yaml:8.*${url}`, 's'));
    expect(shop.deployments()).toEqual(['success']);
  },
);

test.concurrent("GitHub's outage fails neither a deploy nor a teardown", async () => {
  const shop = await openShop();
  shop.github.intercept(() => ({ status: 502, body: { message: 'Bad Gateway' } }));
  const { exitCode, log, outputs, summary } = await shop.run(shop.pull.opened);
  expectWithNote(exitCode, log).toBe(0);
  expect(log).toContain('::warning::Could not update the comment. GitHub answered 502');
  expect(summary).toContain(outputs.url);
  expect(await served(outputs.url)).toBe(shaOf(shop.pull.opened));
  expect(await shop.run(await shop.pull.close())).toMatchObject({ exitCode: 0, outputs: { status: 'removed' } });
  expect(await isAlive(outputs.namespace)).toBe(false);
});

test.concurrent('the rollout goes on while GitHub has answered nothing', async () => {
  const shop = await openShop();
  const { promise: held, resolve: release } = Promise.withResolvers<undefined>();
  shop.github.intercept(() => held);
  let log = '';
  const running = shop.run(
    shop.pull.opened,
    {},
    { onStart: (step) => step.stdout!.on('data', (chunk) => (log += chunk)) },
  );
  await until(
    'the pod and the comment to be under way',
    () => log.includes('web: starting') && shop.github.calls.some(({ route }) => route.endsWith('/comments')),
  );
  // Had the Action waited for an answer, it would have given up by now, and said so.
  expect(log).not.toContain('::warning');
  release(undefined);
  expect(await running).toMatchObject({ exitCode: 0 });
  expect(await shop.comment()).toContain('is ready');
});

test.concurrent('a fork or Dependabot without secrets gets a notice and a green run', async () => {
  const shop = await openShop();
  const inputs = { kubeconfig: '', 'github-token': tokens.readOnly };
  const runs = [
    shop.run(fromFork(shop.pull.opened), inputs),
    shop.run(shop.pull.opened, inputs, { env: { GITHUB_ACTOR: 'dependabot[bot]' } }),
  ];
  for (const result of await Promise.all(runs)) {
    expect(result).toMatchObject({ exitCode: 0, outputs: { status: 'skipped', endpoints: '{}' } });
    expect(result.log).toMatch(/^::notice::GitHub gives .* no secrets.*$/);
  }
  expect(shop.github.calls).toEqual([]);
});

test.concurrent('a fork with a read-only token gets its URL in the summary, and no warning', async () => {
  const shop = await openShop();
  const { exitCode, log, outputs, summary } = await shop.run(fromFork(shop.pull.opened), {
    'github-token': tokens.readOnly,
  });
  expectWithNote({ exitCode, status: outputs.status }, log).toEqual({ exitCode: 0, status: 'ready' });
  expect(log).toMatch(/::notice::.*read-only/);
  expect(log).not.toMatch(/::(warning|error)/);
  expect(summary).toContain(outputs.url);
});

test.concurrent(
  "the monorepo example's two previews share one comment, and a label's removal takes one down",
  async () => {
    const read = (app: string) => readFile(join(ROOT, `examples/monorepo/apps/${app}/slipway.yaml`), 'utf8');
    const shop = await openShop({ 'admin.yaml': await read('admin'), 'shop.yaml': await read('shop') });
    const inputsOf = (name: string) => ({
      name,
      config: `${name}.yaml`,
      images: `web=${images.busybox}`,
      label: 'preview',
    });
    const labelled = await shop.pull.label('preview');
    const runs = await Promise.all(['admin', 'shop'].map((name) => shop.run(labelled, inputsOf(name))));
    expect(await Promise.all(runs.map(({ outputs }) => served(outputs.url)))).toEqual([
      '<h1>Admin, pull request 1</h1>',
      '<h1>Shop, pull request 1</h1>',
    ]);
    expect(await shop.comment()).toMatch(/`admin` is ready.*`shop` is ready/s);

    await shop.run(await shop.pull.unlabel('preview'), inputsOf('admin'));
    expect(await Promise.all(runs.map(({ outputs }) => isAlive(outputs.namespace)))).toEqual([false, true]);
    expect(await shop.comment()).toMatch(/`admin` was removed.*`shop` is ready/s);
  },
);

test.concurrent(
  "a chart and an overlay are rendered by the runner's programs, whose output stays out of the log",
  async () => {
    const map = (name: string) =>
      `{ apiVersion: v1, kind: ConfigMap, metadata: { name: ${name} }, data: { page: rendered-${name} } }`;
    const shop = await openShop({
      'slipway.yaml': `${SHOP}sources: [{ helm: chart }, { kustomize: overlay }]`,
      'chart/Chart.yaml': '{ apiVersion: v2, name: chart, version: 1.0.0 }',
      'chart/templates/map.yaml': map('by-helm'),
      'overlay/kustomization.yaml': 'resources: [map.yaml]',
      'overlay/map.yaml': map('by-kustomize'),
    });
    const missing = await shop.run(shop.pull.opened, { 'github-token': '' }, { env: { PATH: '/nonexistent' } });
    expect(missing).toMatchObject({ exitCode: 1, log: expect.stringMatching(/::error.*PATH/) });
    const { exitCode, log, outputs } = await shop.run(shop.pull.opened, { 'github-token': '' });
    expectWithNote(exitCode, log).toBe(0);
    expect(await kubectl('get', 'configmaps', '-n', outputs.namespace!, '-o', 'name')).toMatch(
      /by-helm.*by-kustomize/s,
    );
    expect(log).not.toContain('rendered-');
    expect(shop.github.calls).toEqual([]);
  },
);

test.concurrent.each(['build-and-test', 'forks', 'label'])(
  'the config of the example %s gives a plan',
  async (example) => {
    const args = ['plan', '--repo', uniqueRepo(), '--pr', '7', '--sha', 'a'.repeat(40), '--secret', 'PULL_TOKEN'];
    const { stdout, stderr } = await slipway(args, {
      cwd: join(ROOT, 'examples', example),
      env: { PULL_TOKEN: 'a-token' },
    });
    expectWithNote(stdout, String(stderr)).toMatch(
      /^kind: Deployment$.*^kind: Ingress$|^kind: Ingress$.*^kind: Deployment$/ms,
    );
  },
);

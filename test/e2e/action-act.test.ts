import { randomBytes } from 'node:crypto';
import { cp, mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from '@jest/globals';
import { served } from '../fixtures/action/shop.ts';
import { ROOT, runWorkflow } from '../harness/action.ts';
import { images, importImage, kubectl, kubectlJson, until } from '../harness/cluster.ts';
import { sql, sqlJob } from '../harness/data/database.ts';
import { shopEngines } from '../harness/data/shop.ts';
import { startGitHub, type WorkflowEvent } from '../harness/github.ts';
import { confinedKubeconfig, repository, slipway, uniqueRepo, writeFiles } from '../harness/slipway.ts';
import { eventually, expectWithNote, onTestFinished } from '../jest/extensions.ts';

type KubeObject = { kind: string; metadata: { name: string; labels?: Record<string, string> } };

/** The objects of every kind, in every namespace, that mention any of these anywhere. Other tests share the cluster. */
async function objectsMentioning(...marks: string[]) {
  const kinds = (await kubectl('api-resources', '--verbs=list,delete', '-o', 'name')).split('\n');
  const lasting = kinds.filter((kind) => !kind.startsWith('events'));
  const { items } = await kubectlJson<{ items: KubeObject[] }>('get', lasting.join(','), '--all-namespaces');
  // A node lists the images that it has pulled.
  return items.filter((item) => item.kind !== 'Node' && marks.some((mark) => JSON.stringify(item).includes(mark)));
}

/** `run` runs the workflows of `workspace` for an event, and returns the URL that one of them prints. */
async function startAct(repo: string, workspace: string) {
  const git = execa({ cwd: workspace });
  await git`git init -q`;
  await git`git remote add origin https://github.com/${repo}`;
  await git`git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m test`;
  // Outside the checkout, where no node_modules can be found.
  const action = await mkdtemp(join(tmpdir(), 'slipway-export-'));
  for (const path of ['action.yml', 'action/package.json', 'action/dist'])
    await cp(join(ROOT, path), join(action, path), { recursive: true });
  const github = await startGitHub({ owners: [repo.split('/')[0]!] });
  onTestFinished(async () => void (await Promise.all([github.close(), rm(action, { recursive: true })])));
  const secrets = { KUBECONFIG: await readFile(confinedKubeconfig, 'base64') };
  const run = async (event: WorkflowEvent) => {
    const { exitCode, log } = await runWorkflow({
      event,
      workspace,
      github,
      secrets,
      actions: { 'OWNER/slipway@v1': action },
    });
    expectWithNote(exitCode, log).toBe(0);
    const needsFiles = event.name === 'push' || event.payload.pull_request?.state === 'open';
    expectWithNote(log.includes('Main actions/checkout'), log).toBe(needsFiles);
    return /\| url=(\S*)/.exec(log)?.[1];
  };
  return { github, run };
}

test("under act, the manual's workflow takes a pull request through opened, pushed and merged", async () => {
  const repo = uniqueRepo(`shop${randomBytes(4).toString('hex')}`);
  const name = repo.split('/')[1]!;
  const image = `local.test/${name}:latest`;
  const publish = (version: string) =>
    importImage(image, { from: images.busybox, files: { 'www/index.html': version } });
  const workflow = /```yaml\n(.*?)```/s.exec(await readFile(join(ROOT, 'docs/action.md'), 'utf8'))![1];
  const workspace = repository({
    '.github/workflows/preview.yml': `${workflow}        id: preview\n      - run: echo "url=\${{ steps.preview.outputs.url }}"\n`,
    'slipway.yaml': `
      engines:
        web: { image: '${image}', pullPolicy: Always, command: httpd -f -p 8080 -h /www, ports: { http: 8080 } }
      expose:
        web: { port: http }`,
  });
  const { github, run } = await startAct(repo, workspace);
  const pull = await github.openPullRequest(repo);

  await publish('version 1');
  const url = await run(pull.opened);
  expect(await served(url)).toBe('version 1');
  const [comment] = await pull.comments();
  expect(comment!.body).toContain(url);

  await publish('version 2');
  expect(await run(await pull.push())).toBe(url);
  expect(await served(url)).toBe('version 2');
  expect(github.deployments(repo).map(({ state }) => state)).toEqual(['inactive', 'success']);
  const ours = await objectsMentioning(name);
  expect(ours.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['Namespace', 'Deployment', 'Ingress', 'Pod']));
  const { name: namespace, labels } = ours.find(({ kind }) => kind === 'Namespace')!.metadata;

  expect(await run(await pull.merge())).toBe('');
  await until('the URL to stop serving', async () => !(await served(url)), 5);
  expect(await pull.comments()).toMatchObject([{ id: comment!.id, body: expect.stringContaining('was removed') }]);
  expect(github.deployments(repo).map(({ state }) => state)).toEqual(['inactive', 'inactive']);
  await kubectl('wait', '--for=delete', `namespace/${namespace}`, '--timeout=180s');
  expect(await objectsMentioning(name, namespace, labels!['slipway.dev/environment']!)).toEqual([]);
});

test("under act, the manual's workflow keeps main deployed, a pull request starts with its row, and a comment resets it", async () => {
  const repo = uniqueRepo(`shop${randomBytes(4).toString('hex')}`);
  const workflow = /```yaml\n(on:.*?)```/s.exec(await readFile(join(ROOT, 'docs/data.md'), 'utf8'))![1]!;
  const { files: _, ...engines } = shopEngines;
  const workspace = repository({
    '.github/workflows/preview.yml': workflow,
    'slipway.yaml': { base: 'main', engines },
  });
  const { github, run } = await startAct(repo, workspace);
  const environments = async () => JSON.parse(String((await slipway(['list', '--repo', repo, '--json'])).stdout));
  const rowsOf = (environment) => sql(environment, "select string_agg(x, ' ' order by x) from t");

  await run({ name: 'push', repo, payload: { ref: 'refs/heads/main', repository: { default_branch: 'main' } } });
  const [main] = await environments();
  expect(main).toMatchObject({ identity: { name: 'main' }, expiresAt: null });
  await sql(main, "insert into t values ('main')");

  const own = sqlJob("insert into t values ('own')", { needs: ['seed'] });
  writeFiles(workspace, { 'slipway.yaml': { base: 'main', engines: { ...engines, own } } });
  const pull = await github.openPullRequest(repo);
  await run(pull.opened);
  const preview = (await environments()).find(({ identity }) => identity.pr);
  expect((await pull.comments())[0]!.body).toContain('The data began as a copy of `main`');
  await sql(preview, "delete from t where x = 'main'");
  await run(await pull.push());
  expect([await rowsOf(preview), await rowsOf(main)]).toEqual(['own seed', 'main seed']);
  const reset = await pull.say('/slipway reset');
  await run(reset);
  expect([await rowsOf(preview), await rowsOf(main)]).toEqual(['main own seed', 'main seed']);
  expect(github.reactions(reset)).toEqual(['eyes', '+1']);
  expect((await pull.comments())[0]!.body).toContain('`/slipway reset` by `maintainer` is done.');

  await run(await pull.merge());
  await slipway(['down', main.name], { reject: true });
  await kubectl(
    'wait',
    '--for=delete',
    `namespace/${main.namespace}`,
    `namespace/${preview.namespace}`,
    '--timeout=180s',
  );
  await eventually(() => objectsMentioning(main.namespace, preview.namespace), { interval: 1_000 }).toEqual([]);
}, 600_000);

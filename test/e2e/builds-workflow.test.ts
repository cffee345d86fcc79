import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { served } from '../fixtures/action/shop.ts';
import { ROOT, runAction, runWorkflow } from '../harness/action.ts';
import { adminKubeconfig, builderEnv, images, mirrorEnv, privateRegistry, until } from '../harness/cluster.ts';
import { startGitHub } from '../harness/github.ts';
import { installOwn } from '../harness/safety/installation.ts';
import { repository, uniqueRepo, writeFiles } from '../harness/slipway.ts';
import { expectWithNote, onTestFinished } from '../jest/extensions.ts';
import { startPortal } from '../portal/start.ts';

// The local cluster's registry with a password stands in for ghcr.io, and takes the workflow's token.
const repo = uniqueRepo('Shop');
const dockerfile = (step: string) =>
  `FROM ${images.busybox}\nRUN ${step}\nCOPY index.html /www/\nCMD ["httpd", "-f", "-p", "80", "-h", "/www"]`;
const files = {
  'compose.yaml': 'services:\n  web: { build: web, ports: ["8080:80"] }\n  worker: { build: worker }\n',
  'web/Dockerfile': dockerfile('mkdir /www'),
  'web/index.html': 'version 1',
  'worker/Dockerfile': `FROM ${images.busybox}\nCMD ["sleep", "9999"]`,
};
let site, github;

beforeAll(async () => {
  [site, github] = await Promise.all([installOwn('workflow'), startGitHub({ owners: [repo.split('/')[0]!] })]);
  const options = { input: privateRegistry.password, env: { KUBECONFIG: adminKubeconfig }, reject: true };
  await site.run(['install', '--pull-login', `ghcr.io=${privateRegistry.username}`], options);
});
afterAll(() => Promise.all([site?.remove(), github?.close()]));

test("under act, the README's workflow builds a Compose project as it is opened, pushed and merged", async () => {
  const workflow = /```yaml\n(.*?)```/s.exec(await readFile(join(ROOT, 'README.md'), 'utf8'))![1];
  const workspace = repository({ ...files, '.github/workflows/preview.yml': workflow! });
  const git = execa({ cwd: workspace });
  await git`git init -q`;
  await git`git remote add origin https://github.com/${repo}`;
  await git`git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m test`;
  const action = repository({
    'action.yml': await readFile(join(ROOT, 'action.yml')),
    'action/package.json': await readFile(join(ROOT, 'action/package.json')),
  });
  await execa('cp', ['-r', join(ROOT, 'action/dist'), join(action, 'action')]);
  const secrets = { KUBECONFIG: await readFile(site.kubeconfig, 'base64') };
  const run = async (event, exitCode = 0) => {
    const env = { DOCKER_HOST: builderEnv.DOCKER_HOST, ...mirrorEnv };
    const result = await runWorkflow({
      event,
      workspace,
      github,
      secrets,
      env,
      actions: { 'OWNER/slipway@v1': action },
    });
    expectWithNote(result.exitCode, result.log).toBe(exitCode);
    return result.log;
  };
  const pull = await github.openPullRequest(repo);
  const comment = async () => (await pull.comments())[0].body;

  expect(await run(pull.opened)).toContain(`Making images in ghcr.io/${repo.toLowerCase()}`);
  const url = /<(http.*?)>/.exec(await comment())![1];
  expect(await served(url)).toBe('version 1');

  writeFiles(workspace, { 'web/index.html': 'version 2' });
  expect((await run(await pull.push())).match(/\w+: (reused|patched|built)/g)!.sort()).toEqual([
    'web: patched',
    'worker: reused',
  ]);
  expect(await served(url)).toBe('version 2');

  writeFiles(workspace, { 'web/Dockerfile': dockerfile('echo no such package; false') });
  await run(await pull.push(), 1);
  expect(await comment()).toMatch(/RUN echo no such package; false.*Its last lines:\n {2}no such package.*still runs/s);
  expect(await served(url)).toBe('version 2');

  await run(await pull.merge());
  await until('the URL to stop serving', async () => !(await served(url)), 30);
});

describe('then', () => {
  const unbuilt = { ...files, 'web/Dockerfile': dockerfile('mkdir -p /www') };
  const buildsOf = ({ progress }) =>
    Object.fromEntries(progress.flatMap(({ build, state }) => (build ? [[build, state]] : [])));
  const portalWith = async (builds: object) => {
    const branches = { main: files, edited: { ...files, 'web/index.html': 'edited' }, unbuilt };
    const portal = await startPortal({
      cluster: { kubeconfigFile: site.kubeconfig, systemNamespace: site.name },
      repositories: {
        [repo]: { branches, forks: { 'pull/7/head': { ...unbuilt, 'worker/Dockerfile': 'FROM scratch' } } },
      },
      config: { slipway: { builds: { registry: `ghcr.io/${repo}`, ...builds } } },
    });
    onTestFinished(portal.stop);
    return (ref: string, name: string) => portal.launch('teammate', { entityRef: 'Shop', ref, name });
  };

  test('the portal reuses and patches by itself, and says what to do about a build', async () => {
    const launch = await portalWith({});
    const [edited, refused] = await Promise.all([launch('edited', 'edited'), launch('unbuilt', 'refused')]);
    expect(buildsOf(edited)).toEqual({ web: 'patched', worker: 'reused' });
    expect(await served(edited.url)).toBe('edited');
    expect(refused).toMatchObject({ created: false, error: expect.stringContaining('slipway.builds.builder') });
  });

  test("the portal builds on the builder that its operator names, but not a fork's commit", async () => {
    const launch = await portalWith({ builder: builderEnv.DOCKER_HOST });
    const [built, fork] = await Promise.all([launch('unbuilt', 'built'), launch('pull/7/head', 'fork')]);
    expect(buildsOf(built)).toMatchObject({ web: 'built' });
    expect(await served(built.url)).toBe('version 1');
    expect(fork.error).toContain("could be a fork's");
  });

  test('a fork gets no build in a job that holds secrets', async () => {
    const { opened } = await github.openPullRequest(repo);
    const { pull_request: pull } = opened.payload;
    const fromFork = { ...pull, head: { ...pull.head, repo: { full_name: 'stranger/shop' } } };
    const { exitCode, log } = await runAction({
      event: { ...opened, name: 'pull_request_target', payload: { ...opened.payload, pull_request: fromFork } },
      workspace: repository({ ...files, 'web/Dockerfile': dockerfile('env') }),
      github,
      inputs: { kubeconfig: await readFile(site.kubeconfig, 'utf8'), 'allow-forks': 'true' },
    });
    expect(exitCode).toBe(1);
    expect(log).toContain('a fork gets none in a job that holds secrets');
    expect(log).not.toContain('building');
  });
});

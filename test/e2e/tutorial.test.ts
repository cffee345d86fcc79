import { cpSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { ROOT, runWorkflow } from '../harness/action.ts';
import {
  addresses,
  builderEnv,
  clusterEnv,
  images,
  mirrorEnv,
  privateRegistry,
  toolsPath,
} from '../harness/cluster.ts';
import { startGitHub } from '../harness/github.ts';
import { asAdmin, uniqueName } from '../harness/safety/installation.ts';
import { cliPath, get, repository, uniqueRepo, writeFiles } from '../harness/slipway.ts';
import { expectWithNote, onTestFinished } from '../jest/extensions.ts';

// No public registry can be reached from here, so the page's two images are the local cluster's.
const page = readFileSync(join(ROOT, 'docs/tutorial.md'), 'utf8')
  .replace('FROM node:24-alpine', `FROM ${images.node}`)
  .replace('image: redis:7', `image: ${images.redis}`);
const [values, ...blocks] = [...page.matchAll(/^```(\w+)\n(.*?)^```/gms)].map(([, language, text]) => ({
  language,
  text,
}));

/** The reader's machine: `slipway`, a `gh` that keeps the secret, and the login to the stand-in for ghcr.io. */
function readersHome() {
  const auth = btoa(`${privateRegistry.username}:${privateRegistry.password}`);
  return repository({
    'bin/slipway': `#!/bin/sh\nexec '${process.execPath}' '${cliPath}' "$@"`,
    'bin/gh': '#!/bin/sh\n[ "$1 $2" != "secret set" ] || cat >"$HOME/$3"',
    '.docker/config.json': { auths: { 'ghcr.io': { auth } } },
    '.curlrc': `connect-to = "::${addresses.node}:"\nnoproxy = "*"`,
    '.gitconfig': '[user]\nname = test\nemail = test@example.com',
  });
}

test("the tutorial's commands give what it shows, and its workflow gives a pull request a preview", async () => {
  const [repo, systemNamespace, home, cwd] = [uniqueRepo('shop'), uniqueName('tutorial'), readersHome(), repository()];
  const github = await startGitHub({ owners: [repo.split('/')[0]] });
  onTestFinished(async () => {
    for (const which of ['--name=try', '--pr=1']) await asAdmin(systemNamespace, ['down', '--repo', repo, which]);
    await Promise.all([asAdmin(systemNamespace, ['uninstall']), github.close()]);
  });
  const own = {
    DOMAIN: 'preview.localhost',
    REGISTRY: `ghcr.io/${repo}`,
    PULL_USER: privateRegistry.username,
    PULL_TOKEN: privateRegistry.password,
    ACTION: 'acme/slipway@v1',
  };
  expect(values.text.match(/\b[A-Z_]+(?==)/g)).toEqual(Object.keys(own));
  const tools = { ...mirrorEnv, DOCKER_HOST: builderEnv.DOCKER_HOST, SLIPWAY_SYSTEM_NAMESPACE: systemNamespace };
  const env = { ...clusterEnv, ...tools, ...own, HOME: home, PATH: join(home, 'bin') + delimiter + toolsPath };
  const bash = (script) =>
    execa('bash', ['-euo', 'pipefail', '-c', script], { cwd, env, extendEnv: false, all: true, stdin: 'ignore' });
  await bash(`git init -q; git init -q --bare ~/origin; git commit -q --allow-empty -m first
    git remote add origin https://github.com/${repo}; git remote set-url --push origin ~/origin`);

  // A block is a file if its first line names one, commands if it is sh, and else a part of what those printed.
  let printed = '';
  for (const { language, text } of blocks) {
    if (language === 'sh') {
      // Variables last from one block to the next, as in the reader's shell.
      printed = (await bash(`touch ~/shell; . ~/shell; set -a\n${text}\nexport -p >~/shell`)).all;
    } else if (language === 'text') {
      for (const line of text.trim().split('\n')) expect(printed).toContain(line);
    } else writeFiles(cwd, { [/^(?:#|\/\/) (\S+)/.exec(text)[1]]: text });
  }

  const action = repository();
  for (const path of ['action.yml', 'action/package.json', 'action/dist'])
    cpSync(join(ROOT, path), join(action, path), { recursive: true });
  const pull = await github.openPullRequest(repo);
  const { exitCode, log } = await runWorkflow({
    event: pull.opened,
    workspace: cwd,
    github,
    secrets: { KUBECONFIG: readFileSync(join(home, 'KUBECONFIG'), 'base64') },
    env: tools,
    actions: { [own.ACTION]: action },
  });
  expectWithNote(exitCode, log).toBe(0);
  const [, url] = /<(http.*?)>/.exec((await pull.comments())[0].body);
  expect((await get(`${url}/visit`)).body).toBe('Welcome, visitor 1\n');
}, 420_000);

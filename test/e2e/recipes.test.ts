// The recipes' workflows are checked with all others, in test/unit/workflows.test.ts.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { parse, parseAllDocuments } from 'yaml';
import { builderEnv, clusterEnv, images } from '../harness/cluster.ts';
import { installOwn } from '../harness/safety/installation.ts';
import { cliPath, repository, uniqueRepo } from '../harness/slipway.ts';
import { onTestFinished } from '../jest/extensions.ts';

const page = readFileSync(join(import.meta.dirname, '../../docs/recipes.md'), 'utf8');
const blocksOf = (pattern) => [...page.matchAll(pattern)].map(([, text]) => text);
const dockerfile = `FROM ${images.node}\nCMD ["node", "server.mjs"]`;
const project = {
  'web/Dockerfile': dockerfile,
  'apps/web/Dockerfile': dockerfile,
  'apps/api/Dockerfile': dockerfile,
  'db/migrations/1.sql': 'create table orders (id int);',
};

test("the recipes' commands set one installation up, on which each of their configs is planned", async () => {
  const site = await installOwn('recipes', { flags: ['--domain', 'recipes.localhost'] });
  onTestFinished(site.remove);
  const values = { PULL_TOKEN: 'a-token-that-pulls', CLIENT_ID: 'an-id', CLIENT_SECRET: 'a-secret-of-the-client' };
  const commands = blocksOf(/^```sh\n(.*?)^```/gms);
  const script = [`slipway() { '${process.execPath}' '${cliPath}' "$@"; }`, ...commands].join('\n');
  await execa('bash', ['-euo', 'pipefail', '-c', script], {
    env: { ...clusterEnv, ...values, SLIPWAY_SYSTEM_NAMESPACE: site.name },
    stdin: 'ignore',
  });

  const configs = blocksOf(/^```yaml\n(# slipway\.yaml.*?)^```/gms);
  const plans = [];
  for (const config of configs) {
    const cwd = repository({ ...project, 'slipway.yaml': config });
    const args = ['plan', '--repo', uniqueRepo(), '--pr', '12'];
    const { stdout } = await site.run(args, { cwd, env: builderEnv, reject: true });
    const objects = parseAllDocuments(String(stdout)).map((document) => document.toJS());
    const workloads = objects.filter(({ spec }) => spec?.template).map(({ metadata }) => metadata.name);
    expect(workloads.sort()).toEqual(Object.keys(parse(config).engines).sort());
    plans.push(stdout);
  }
  expect(plans.join()).toContain('//slipway-gate.recipes.localhost/callback');
});

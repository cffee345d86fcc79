import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { KubeObject } from '@slipway/core';
import { expect, test } from '@jest/globals';
import { FORMAT } from '../../shared/src/kube/labels.ts';
import { kubectl, kubectlApply } from '../harness/cluster.ts';
import { app } from '../harness/safety/app.ts';
import { asAdmin, uniqueName } from '../harness/safety/installation.ts';
import { get, installSlipway, slipway } from '../harness/slipway.ts';
import { onTestFinished } from '../jest/extensions.ts';

const formats = Array.from({ length: FORMAT }, (_, index) => index + 1);

test.each(formats)(
  'an environment stored in format %i wakes and updates, with its URL and its generated secret',
  async (format) => {
    const fixture = readFileSync(join(import.meta.dirname, `../fixtures/safety/format-${format}.json`), 'utf8');
    const { systemNamespace, identity, url, answer, objects } = JSON.parse(fixture);
    const namespaces = objects
      .filter(({ kind }: KubeObject) => kind === 'Namespace')
      .map(({ metadata }: KubeObject) => metadata.name);
    // The names are part of what is signed, so they are the same in every run.
    await kubectl('delete', 'namespace', ...namespaces, '--ignore-not-found');
    await kubectlApply(...objects);
    const { env } = await installSlipway(systemNamespace);
    const run = (command: string) =>
      slipway([command, '--repo', identity.repo, '--pr', String(identity.pr)], {
        env,
        cwd: app('now ${{ generated.word }}'),
        reject: true,
      });
    onTestFinished(async () => {
      await run('down');
      await asAdmin(systemNamespace, ['uninstall']);
    });

    expect((await run('status')).stdout).toContain('sleeping');
    await run('wake');
    expect((await get(url)).body).toBe(answer);
    await run('up');
    expect((await get(url)).body).toBe(`now ${answer}`);
  },
);

test('settings in a newer format are neither used, rewritten nor removed', async () => {
  const name = uniqueName('newer');
  const settings = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'slipway-settings', namespace: name, labels: { 'slipway.dev/format': String(FORMAT + 1) } },
  };
  await kubectlApply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }, settings);
  onTestFinished(async () => void (await kubectl('delete', 'namespace', name, '--wait=false')));
  const read = () => kubectl('get', 'secrets', '-n', name, '-o', 'yaml');
  const before = await read();
  for (const result of await Promise.all(
    [['install', '--domain', 'preview.localhost'], ['gc'], ['uninstall']].map((args) => asAdmin(name, args)),
  )) {
    expect(result).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(
        `stored in format ${FORMAT + 1}, and this version of Slipway reads format ${FORMAT}. Upgrade`,
      ),
    });
  }
  expect(await read()).toBe(before);
});

import { appendFile, cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execaNode } from 'execa';
import { expect, test } from '@jest/globals';
import { ROOT } from '../harness/action.ts';
import { onTestFinished } from '../jest/extensions.ts';

const check = (...args: string[]) =>
  execaNode('scripts/bundle.ts', ['action', '--check', ...args], { cwd: ROOT, reject: false, nodeOptions: [] });

test('the committed bundle is what the sources build', async () => {
  expect(await check()).toMatchObject({ stderr: '', exitCode: 0 });
});

test('a bundle that differs by one line is reported as stale', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'slipway-bundle-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await cp(join(ROOT, 'action/dist'), folder, { recursive: true });
  await appendFile(join(folder, 'post.js'), '\n');
  expect(await check('--out', folder)).toMatchObject({
    stderr: expect.stringMatching(/is stale \(.*post\.js/),
    exitCode: 1,
  });
});

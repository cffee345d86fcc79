import { expect, test } from '@jest/globals';
import { idleApp } from '../harness/safety/app.ts';
import { installOwn } from '../harness/safety/installation.ts';
import { slipway, uniqueRepo } from '../harness/slipway.ts';
import { expectWithNote, onTestFinished } from '../jest/extensions.ts';

test('an issued kubeconfig needs no system namespace beside it', async () => {
  const own = await installOwn('issued');
  onTestFinished(own.remove);
  const run = (...args) => slipway(args, { cwd: idleApp(), env: { KUBECONFIG: own.kubeconfig } });
  const { exitCode, stderr } = await run('up', '--repo', uniqueRepo(), '--name', 'issued');
  expectWithNote(exitCode, stderr).toBe(0);
  expect((await run('list')).stdout).toContain('app-issued');
  expect((await own.run(['list'])).stdout).toContain('app-issued');
});

import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { images } from '../harness/cluster.ts';
import { get, slipway, uniqueRepo } from '../harness/slipway.ts';
import { expectWithNote, onTestFinished } from '../jest/extensions.ts';

test('the fault-injection example fails some calls and sells out the teapot', async () => {
  const identity = ['--repo', uniqueRepo('faults'), '--name', 'faults'];
  const run = (...args: string[]) =>
    slipway([...args, ...identity], { cwd: join(import.meta.dirname, '../../examples/fault-injection') });
  onTestFinished(async () => void (await run('down')));
  const plan = await run('plan', '--var', `node=${images.node}`, '--var', 'failures=40');
  expect(plan.stdout).toContain("proxy.cjs: (the code of Slipway's proxy)");
  const up = await run('up', '--json', '--var', `node=${images.node}`, '--var', 'failures=40');
  expect(up.stderr).toContain("web → web's sidecar [metrics, fault, delay, sold-out] → api:8080");
  expectWithNote(up.exitCode, String(up.stderr)).toBe(0);
  const { body } = await get(JSON.parse(String(up.stdout)).endpoints.web.url);
  for (const outcome of ['failed with 503', 'kettle: 12 in stock', 'teapot: 0 in stock'])
    expect(body).toContain(outcome);
});

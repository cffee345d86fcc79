import { expect, test } from '@jest/globals';
import { repository, slipway } from '../harness/slipway.ts';

const cwd = repository({
  'good.appnet': "req(rpc):\n  send(err(get(rpc, 'body')), Up)\n",
  'bad.appnet': 'req(rpc):\n  x = 1 +\n',
});
const check = (...files: string[]) =>
  slipway(['chain', 'check', ...files], { cwd, env: { KUBECONFIG: '/nonexistent' } });

test('chain check says what an element does, without a cluster', async () => {
  expect(await check('good.appnet')).toMatchObject({
    exitCode: 0,
    stdout: 'good.appnet: OK. Request: reads field body; may drop it. Reply: passes it on.',
  });
});

test('chain check names the mistake in each file, and exits with 2', async () => {
  const { exitCode, stdout, stderr } = await check('bad.appnet', 'gone.appnet', 'good.appnet');
  expect([exitCode, stdout]).toEqual([2, expect.stringContaining('good.appnet: OK')]);
  expect(stderr).toMatch(/^bad\.appnet:2:10: Expected a value.*\n.*gone\.appnet does not exist/);
});

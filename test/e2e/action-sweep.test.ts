import { expect, test } from '@jest/globals';
import { isAlive, openShop } from '../fixtures/action/shop.ts';
import { kubectl } from '../harness/cluster.ts';
import { expectWithNote } from '../jest/extensions.ts';

test("with no schedule, a pull request's run sweeps its repository after the job, when that is due", async () => {
  const shop = await openShop({
    'slipway.yaml': 'engines: { idle: { image: local.test/busybox:1, command: [sleep, "999"] } }',
  });
  const [second, third] = [await shop.github.openPullRequest(shop.repo), await shop.github.openPullRequest(shop.repo)];
  const runs = await Promise.all([shop.pull, second, third].map((pull) => shop.run(pull.opened)));
  for (const { exitCode, log } of runs) expectWithNote(exitCode, log).toBe(0);
  const alive = () => Promise.all(runs.map(({ outputs }) => isAlive(outputs.namespace)));
  const last = runs[2];

  await shop.pull.close();
  expect(await last.post()).toMatchObject({ exitCode: 0, log: expect.stringContaining('removed (closed)') });
  expect(await alive()).toEqual([false, true, true]);
  expect(await shop.comment()).toMatch(/was removed.*closed/s);

  // Within the hour, GitHub is not even asked.
  let requests = 0;
  const mend = shop.github.intercept(() => {
    requests++;
    return { status: 404, body: { message: 'Not Found' } };
  });
  expect(await last.post()).toMatchObject({ exitCode: 0, log: '' });
  expect(requests).toBe(0);

  const earlier = new Date(Date.now() - 61 * 60_000).toISOString();
  const namespaces = runs.slice(1).map(({ outputs }) => outputs.namespace);
  await kubectl('annotate', '--overwrite', 'namespace', ...namespaces, `slipway.dev/swept=${earlier}`);
  expect(await last.post()).toMatchObject({ exitCode: 0, log: expect.stringMatching(/::warning::.*404/) });
  expect(await alive()).toEqual([false, true, true]);
  mend();

  // An expiry makes it due at once.
  await shop.run(second.opened, { ttl: '1s' });
  await new Promise((resolve) => setTimeout(resolve, 1000));
  expect((await last.post()).log).toContain('removed (expired)');
  expect(await alive()).toEqual([false, false, true]);
});

import type { ResultPromise } from 'execa';
import { expect, test } from '@jest/globals';
import { isAlive, openShop, served, shaOf, type Shop } from '../fixtures/action/shop.ts';
import { scheduled } from '../harness/action.ts';
import { until } from '../harness/cluster.ts';
import { expectWithNote } from '../jest/extensions.ts';

const NEVER_READY = { vars: 'before=sleep 600' };

const untilDeploying = (shop: Shop) =>
  until('the rollout to start', () => shop.deployments().at(-1) === 'in_progress', 60);

test.concurrent(
  "when the close event never arrives, the sweep removes that preview, and only on GitHub's clear word",
  async () => {
    const [shop, other] = await Promise.all([openShop(), openShop()]);
    const open = await shop.github.openPullRequest(shop.repo);
    const runs = await Promise.all([
      shop.run(shop.pull.opened),
      shop.run(open.opened),
      other.run(other.pull.opened, { ttl: '1s' }),
    ]);
    const alive = () => Promise.all(runs.map(({ outputs }) => isAlive(outputs.namespace)));
    await shop.pull.close();

    const mend = shop.github.intercept(() => ({ status: 404, body: { message: 'Not Found' } }));
    const unclear = await shop.run(scheduled(shop.repo));
    mend();
    expect(unclear).toMatchObject({
      exitCode: 0,
      outputs: { swept: '[]' },
      log: expect.stringMatching(/::warning::.*404/),
    });
    const rehearsal = await shop.run(scheduled(shop.repo), { 'dry-run': 'true' });
    expect(await alive()).toEqual([true, true, true]);
    expect(await shop.comment()).toContain('is ready');

    const sweep = await shop.run(scheduled(shop.repo));
    expect(JSON.parse(sweep.outputs.swept!)).toEqual([
      { name: runs[0].outputs.name, action: 'removed', reason: 'closed' },
    ]);
    expect(rehearsal.outputs.swept).toBe(sweep.outputs.swept);
    // The third has expired, but is another repository's.
    expect(await alive()).toEqual([false, true, true]);
    expect(await shop.comment()).toMatch(/was removed.*closed/s);
    expect(shop.deployments().sort()).toEqual(['inactive', 'success']);

    await Promise.all([other.run(scheduled(other.repo)), shop.run(scheduled(shop.repo), { 'sleep-after': '1ms' })]);
    expect(await alive()).toEqual([false, true, false]);
    expect(await other.comment()).toContain('It expired');
    expect((await open.comments())[0]!.body).toContain('is asleep');
  },
);

test.concurrent('a merge while the deploy is running leaves nothing', async () => {
  const shop = await openShop();
  const deploying = shop.run(shop.pull.opened, NEVER_READY);
  await untilDeploying(shop);
  expect(await shop.run(await shop.pull.merge())).toMatchObject({ exitCode: 0 });
  const { exitCode, outputs, log } = await deploying;
  expectWithNote({ exitCode, status: outputs.status }, log).toEqual({ exitCode: 0, status: 'removed' });
  expect(await isAlive(outputs.namespace)).toBe(false);
  expect(await shop.comment()).toContain('was removed');
  expect(shop.deployments()).toEqual(['inactive']);
});

test.concurrent('a deploy that was still queued at the merge leaves nothing', async () => {
  const shop = await openShop();
  await shop.run(await shop.pull.merge());
  const { exitCode, outputs, log } = await shop.run(shop.pull.opened);
  expectWithNote({ exitCode, status: outputs.status, url: outputs.url }, log).toEqual({
    exitCode: 0,
    status: 'removed',
    url: '',
  });
  expect(await isAlive(outputs.namespace)).toBe(false);
  expect(await shop.comment()).toMatch(/^$|was removed/);
  expect(shop.deployments().filter((state) => state !== 'inactive')).toEqual([]);
});

test.concurrent(
  'runs that come late, of an older push or of a closing that was undone, leave the newer commit',
  async () => {
    const shop = await openShop();
    const closed = await shop.pull.close();
    await shop.pull.reopen();
    const pushed = await shop.pull.push();
    const { outputs } = await shop.run(pushed);
    const comment = await shop.comment();

    expect(await shop.run(shop.pull.opened)).toMatchObject({
      exitCode: 0,
      outputs: { status: 'superseded', url: outputs.url },
    });
    expect(await shop.run(closed)).toMatchObject({ exitCode: 0, outputs: { status: 'skipped' } });
    expect(await served(outputs.url)).toBe(shaOf(pushed));
    expect(await shop.comment()).toBe(comment);
    expect(shop.deployments()).toEqual(['success']);
  },
);

test.concurrent('a cancelled first deploy removes itself', async () => {
  const shop = await openShop();
  let step: ResultPromise | undefined;
  const running = shop.run(shop.pull.opened, NEVER_READY, { onStart: (started) => (step = started) });
  await untilDeploying(shop);
  step!.kill('SIGINT');
  const { exitCode, outputs, post } = await running;
  expect({ exitCode, status: outputs.status }).toEqual({ exitCode: 1, status: 'failed' });
  expect(await isAlive(outputs.namespace)).toBe(false);
  expect(await post()).toMatchObject({ exitCode: 0 });
  expect(await shop.comment()).toContain('interrupted');
  expect(shop.deployments()).toEqual(['failure']);
});

test.concurrent('the post step rolls back an update that the runner killed', async () => {
  const shop = await openShop();
  const first = await shop.run(shop.pull.opened);
  expect(await first.post()).toMatchObject({ exitCode: 0, log: '' });
  let step: ResultPromise | undefined;
  const running = shop.run(await shop.pull.push(), NEVER_READY, { onStart: (started) => (step = started) });
  await untilDeploying(shop);
  step!.kill('SIGKILL');

  const { exitCode, log } = await (await running).post();
  expectWithNote(exitCode, log).toBe(0);
  expect(await served(first.outputs.url)).toBe(shaOf(shop.pull.opened));
  expect(await shop.comment()).toMatch(/failed to update.*cancelled.*running again/s);
  expect(shop.deployments()).toEqual(['success', 'failure']);
});

test.concurrent('the post step reports a deploy that was killed just before it could', async () => {
  const shop = await openShop();
  let step: ResultPromise | undefined;
  const mend = shop.github.intercept(({ body }) => {
    if (body.state !== 'success' && !String(body.body).includes('is ready')) return undefined;
    step!.kill('SIGKILL');
    return 'reset';
  });
  const killed = await shop.run(shop.pull.opened, {}, { onStart: (started) => (step = started) });
  mend();
  expect(await shop.comment()).not.toContain('is ready');
  expect(await killed.post()).toMatchObject({ exitCode: 0 });
  expect(await shop.comment()).toContain('is ready');
  expect(shop.deployments()).toEqual(['inactive', 'success']);
});

import { readFile } from 'node:fs/promises';
import { expect, test } from '@jest/globals';
import { runAction } from '../harness/action.ts';
import { BOT, startGitHub, tokens } from '../harness/github.ts';
import { pageEngine, podsOf } from '../harness/preview.ts';
import { confinedKubeconfig, repository, slipway, uniqueRepo } from '../harness/slipway.ts';
import { expectWithNote, onTestFinished } from '../jest/extensions.ts';

async function openPullRequest() {
  const repo = uniqueRepo();
  const github = await startGitHub({ owners: [repo.split('/')[0]!] });
  const listed = async () =>
    JSON.parse(String((await slipway(['list', '--repo', repo, '--json'])).stdout)).filter(
      ({ status }) => status !== 'terminating',
    );
  onTestFinished(async () => {
    await Promise.all([github.close(), ...(await listed()).map(({ name }) => slipway(['down', name]))]);
  });
  const pull = await github.openPullRequest(repo);
  const comment = async () => {
    const own = (await pull.comments()).filter(({ user }) => user.login === BOT);
    expect(own).toHaveLength(1);
    return own[0]!.body;
  };
  return { github, pull, listed, comment, kubeconfig: await readFile(confinedKubeconfig, 'base64') };
}

test("comments manage a pull request's previews, with no checkout, and only for those who may write", async () => {
  const { github, pull, listed, comment, kubeconfig } = await openPullRequest();
  await Promise.all(
    ['shop', 'admin'].map(async (name) => {
      const workspace = repository({ 'slipway.yaml': { engines: { [`${name}-web`]: pageEngine('echo page') } } });
      const { exitCode, log } = await runAction({
        event: pull.opened,
        workspace,
        github,
        inputs: { kubeconfig, name },
      });
      expectWithNote(exitCode, log).toBe(0);
    }),
  );
  expect(await comment()).toContain('`/slipway reset`, `restart ENGINE`');
  const previews = async () => Object.fromEntries((await listed()).map((each) => [each.identity.name, each]));
  const say = async (body: string, token?: string) => {
    const event = await pull.say(body, token);
    const { exitCode } = await runAction({ event, workspace: repository(), github, inputs: { kubeconfig } });
    return [exitCode, ...github.reactions(event)];
  };
  const [done, failed] = [
    [0, 'eyes', '+1'],
    [1, 'eyes', 'confused'],
  ];
  const before = await previews();

  expect(await say('/slipway down', tokens.visitor)).toEqual([0]);
  const mend = github.intercept(({ route }) => (route.endsWith('/permission') ? { status: 403, body: {} } : undefined));
  expect(await say('/slipway down')).toEqual([1]);
  mend();
  expect(await say('/slipway dwon')).toEqual(failed);
  expect(await comment()).toContain('That is no command.');

  expect(await say('/slipway extend 2d')).toEqual(done);
  expect(await say('/slipway pin --name shop')).toEqual(done);
  const { shop, admin } = await previews();
  expect([shop.expiresAt, Date.parse(admin.expiresAt) - Date.parse(before.admin.expiresAt)]).toEqual([
    null,
    2 * 86_400_000,
  ]);
  expect(await say('/slipway extend 1h')).toEqual(failed);
  expect(await comment()).toMatch(/`\/slipway extend 1h` by `maintainer` is done.*is pinned, so it does not expire/s);
  expect(await say('/slipway unpin --name shop')).toEqual(done);
  expect(await comment()).not.toContain('Pinned');

  const [shopPods, adminPods] = [await podsOf(shop), await podsOf(admin)];
  expect(await say('/slipway restart shop-web')).toEqual(done);
  expect(await podsOf(shop)).not.toEqual(shopPods);
  expect(await podsOf(admin)).toEqual(adminPods);

  expect(await say('/slipway sleep')).toEqual(done);
  expect(await say('/slipway wake --name admin')).toEqual(done);
  expect(await comment()).toMatch(/`admin` is ready.*`shop` is asleep/s);

  expect(await say('/slipway down')).toEqual(done);
  expect(await listed()).toEqual([]);
  expect(await comment()).toMatch(/`admin` was removed.*`shop` was removed/s);
  expect(github.deployments(pull.repo).map(({ state }) => state)).toEqual(['inactive', 'inactive']);
}, 600_000);

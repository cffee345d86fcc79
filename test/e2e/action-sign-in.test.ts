import { expect, test } from '@jest/globals';
import { openShop, served, shaOf } from '../fixtures/action/shop.ts';
import { adminKubeconfig, oidc, signOidcToken } from '../harness/cluster.ts';
import { installSlipway, slipway } from '../harness/slipway.ts';
import { expectWithNote } from '../jest/extensions.ts';

const SYSTEM = 'slipway-action-oidc';

test("with no stored secret, the Action signs in with GitHub's token, and again when that expires mid-wait", async () => {
  const shop = await openShop();
  await installSlipway(SYSTEM, ['--oidc-group', `github:${shop.repo}`]);
  const asAdmin = { env: { KUBECONFIG: adminKubeconfig, SLIPWAY_SYSTEM_NAMESPACE: SYSTEM }, reject: true };
  const kubeconfig = String((await slipway(['kubeconfig', '--oidc'], asAdmin)).stdout);
  expect(kubeconfig).not.toMatch(/token|key-data/);
  const inputs = { kubeconfig, 'oidc-audience': oidc.audience, 'system-namespace': SYSTEM };

  const issued: string[] = [];
  shop.github.intercept(({ url, token }) => {
    if (url.pathname !== '/id-token' || token !== 'request-token') return undefined;
    const exp = Math.floor(Date.now() / 1000) + (issued.length ? 300 : 3);
    const claims = {
      sub: `repo:${shop.repo}:pull_request`,
      repository: shop.repo,
      aud: url.searchParams.get('audience'),
    };
    issued.push(signOidcToken({ ...claims, exp }));
    return { status: 200, body: { value: issued.at(-1) } };
  });
  const env = {
    ACTIONS_ID_TOKEN_REQUEST_URL: `${shop.github.apiUrl}/id-token?api-version=2.0`,
    ACTIONS_ID_TOKEN_REQUEST_TOKEN: 'request-token',
  };

  const forbidden = await shop.run(shop.pull.opened, inputs);
  expect(forbidden).toMatchObject({ exitCode: 1, log: expect.stringContaining('id-token: write') });

  // The API server remembers a good token for ten seconds.
  const { exitCode, log, masked, outputs } = await shop.run(
    shop.pull.opened,
    { ...inputs, vars: 'before=sleep 12' },
    { env },
  );
  expectWithNote(exitCode, log).toBe(0);
  expect(await served(outputs.url)).toBe(shaOf(shop.pull.opened));
  expect(issued).toHaveLength(2);
  expect(masked).toEqual(expect.arrayContaining(issued));

  expect(await shop.run(await shop.pull.merge(), inputs, { env })).toMatchObject({ outputs: { status: 'removed' } });
  await slipway(['uninstall'], asAdmin);
});

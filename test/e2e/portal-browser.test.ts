import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { gunzipSync } from 'node:zlib';
import { connect, down, find, list, up } from '@slipway/core';
import type { Browser, Locator, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { branches, chained, MARKUP, shop } from '../fixtures/portal-browser/shop.ts';
import { runAction } from '../harness/action.ts';
import { startGitHub } from '../harness/github.ts';
import { confinedKubeconfig, get, repository, uniqueRepo } from '../harness/slipway.ts';
import { launchBrowser, signIn, type Visit, type Visitor } from '../portal/browser.ts';
import { BUILD_TIMEOUT, buildApp } from '../portal/build-app.ts';
import { partsOf, patience, refusal, textOf } from '../portal/parts.ts';
import { type Portal, startPortal } from '../portal/start.ts';
import { eventually, expectWithNote, onTestFinished } from '../jest/extensions.ts';

const organisation = uniqueRepo().split('/')[0]!;
const [SHOP, BLOG] = [`${organisation}/shop`, `${organisation}/blog`];
// Other tests share the cluster.
const OURS = `/previews?search=${organisation}`;
const TITLE = `Add a basket ${MARKUP}`;
const unavailable = refusal(503, 'ServiceUnavailableError', 'The backend is starting');

const cluster = connect({ kubeconfigFile: confinedKubeconfig });
const deadCluster = createServer((socket) => socket.destroy());
let portal: Portal, browser: Browser, guest: Visitor, page: Page;
let preview: Record<string, string>;

async function startPortalWithTwoClusters() {
  await Promise.all([buildApp(), once(deadCluster.listen(0, '127.0.0.1'), 'listening')]);
  const kubeconfig = JSON.stringify({
    clusters: [{ name: 'c', cluster: { server: `https://127.0.0.1:${(deadCluster.address() as AddressInfo).port}` } }],
    users: [{ name: 'u', user: {} }],
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    'current-context': 'c',
  });
  const local = { kubeconfigFile: confinedKubeconfig };
  const clusters = [
    { name: 'local', ...local },
    { name: 'away', kubeconfig },
  ];
  const config = { slipway: { clusters, launch: { maxPerUser: 100 } } };
  portal = await startPortal({
    app: true,
    cluster: local,
    config,
    repositories: { [SHOP]: { branches }, [BLOG]: { branches } },
  });
}

async function deployByAction() {
  const github = await startGitHub({ owners: [organisation] });
  try {
    const { opened } = await github.openPullRequest(SHOP, { title: TITLE, branch: 'basket' });
    const inputs = { kubeconfig: await readFile(confinedKubeconfig, 'utf8') };
    const { exitCode, log, outputs } = await runAction({ event: opened, workspace: repository(shop), github, inputs });
    expectWithNote(exitCode, log).toBe(0);
    preview = { ...outputs, sha: opened.payload.pull_request!.head.sha };
  } finally {
    await github.close();
  }
}

beforeAll(async () => {
  browser = await launchBrowser();
  const steps = [
    startPortalWithTwoClusters(),
    deployByAction(),
    up(cluster, { identity: { repo: SHOP, name: 'chained' }, directory: repository(chained) }),
  ];
  // What is still starting when another step fails would escape the clean-up.
  await Promise.allSettled(steps);
  await Promise.all(steps);
  guest = await signIn(browser, portal, '/', { permissions: ['clipboard-read', 'clipboard-write'] });
  page = guest.page;
}, BUILD_TIMEOUT);

afterEach(() => expectWithNote(guest.errors.splice(0), 'errors in the console').toEqual([]));

afterAll(async () => {
  deadCluster.close();
  await browser?.close();
  await portal?.stop();
  const ours = (await list(cluster)).filter(({ identity }) => identity.repo.startsWith(organisation));
  await Promise.all(ours.map(({ name }) => down(cluster, name)));
  await cluster.close();
});

const { button, confirm, dialog, expectAccessible, fact, logs, rowCount, rows, statusBadge } = partsOf(() => page);

async function visit(path: string, how: Visit) {
  const visitor = await signIn(browser, portal, path, how);
  onTestFinished(() => visitor.page.context().close());
  return visitor;
}

async function textBehind(link: Locator) {
  const [tab] = await Promise.all([page.context().waitForEvent('page'), link.click()]);
  await tab.waitForURL(/preview\.localhost/);
  const text = await tab.locator('body').innerText();
  await tab.close();
  return text.trim();
}

// One visit, in order: each test goes on from the page where the last one ended.
describe('a developer', () => {
  test('finds the preview that the Action made, though another cluster is unreachable', async () => {
    await page.getByRole('link', { name: 'Previews' }).click();
    await page.getByRole('searchbox').fill(`${organisation} #1`);
    await rowCount().toBe(1);
    const cells = [TITLE, `${SHOP}#1`, 'Ready', 'web', preview.sha!.slice(0, 7), 'basket', 'local', 'MiB'];
    for (const cell of cells) await textOf(rows()).toContain(cell);
    expect(await rows().getByRole('link', { name: 'web' }).getAttribute('href')).toBe(preview.url);
    await page.getByText("The cluster away can't be reached").waitFor();
    await expectAccessible();
  });

  test('keeps the search, the filters and the order over a reload', async () => {
    await page.getByRole('searchbox').fill(organisation);
    await rowCount().toBe(2);
    await page.getByRole('button', { name: 'Ready 2' }).click();
    await page.getByRole('columnheader', { name: 'Time left' }).click();
    await page.waitForURL(/status=ready&sort=expiresAt&order=asc/);
    await page.reload();
    await textOf(rows().first()).toContain(TITLE);
    expect(await page.getByRole('searchbox').inputValue()).toBe(organisation);
    expect(await page.getByRole('button', { name: 'Ready 2' }).getAttribute('aria-pressed')).toBe('true');
  });

  test('opens it by keyboard, and sees its engines, its rollout and an address to copy', async () => {
    await rows().first().focus();
    for (const key of ['ArrowRight', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
    await page.getByRole('heading', { name: TITLE }).waitFor();
    await textOf(page.getByRole('group', { name: 'Picture' })).toContain('Waits for the engine api.');
    await textOf(page.getByRole('region', { name: 'Last rollout' })).toMatch(/api\s+ready \d.*web\s+ready \d/s);
    await button('Copy the address of web').click();
    await eventually(() => page.evaluate('navigator.clipboard.readText()'), patience).toBe(preview.url);
    await expectAccessible();
  });

  test('reads its logs as they are written, as plain text, and searches them', async () => {
    await page.getByRole('tab', { name: 'Logs' }).click();
    await textOf(logs()).toContain(` Open ${MARKUP}\n`);
    await textOf(logs()).toContain('Counting the stock');
    await get(`${preview.url}/asked-just-now`);
    await textOf(logs()).toContain('/asked-just-now');
    await page.getByRole('searchbox').fill('ASKED-just');
    await textOf(logs()).not.toContain('Counting the stock');
    expect(await logs().locator('mark').allInnerTexts()).toEqual(['asked-just']);
    await expectAccessible();
    await button('Search older lines').click();
    await page.getByRole('status').filter({ hasText: 'Ended' }).waitFor();
    await textOf(logs()).toContain('/asked-just-now');
    await page.getByRole('searchbox').clear();
  });

  test('puts it to sleep and wakes it, and the logs go on', async () => {
    await button('Sleep').click();
    await confirm('Sleep');
    await textOf(statusBadge()).toBe('Sleeping');
    await eventually(async () => (await get(preview.url!)).status, patience).toBeGreaterThan(400);
    await button('Wake').click();
    await textOf(statusBadge()).toBe('Ready');
    expect((await get(`${preview.url}/?awake`)).body).toBe('shop\n');
    await get(`${preview.url}/after-waking`);
    await textOf(logs()).toContain('/after-waking');
  });

  test('extends it, pins it, restarts an engine, reads its events and saves a dump', async () => {
    await button('Extend').click();
    await page.getByRole('menuitem', { name: 'By 3 days' }).click();
    await textOf(fact('Time left')).toMatch(/^3d/);
    await button('Pin').click();
    await textOf(fact('Time left')).toContain('Pinned');

    await page.getByRole('tab', { name: 'Overview' }).click();
    await button('Restart api').click();
    await confirm('Restart');
    await page.getByRole('tab', { name: 'Events' }).click();
    // The first start, the wake and the restart.
    await eventually(() => page.getByRole('row', { name: /Scheduled Pod\/api-/ }).count(), patience).toBe(3);
    await expectAccessible();

    const [download] = await Promise.all([page.waitForEvent('download'), button('Dump').click()]);
    expect(download.suggestedFilename()).toBe(`${preview.name}.tar.gz`);
    expect(gunzipSync(await readFile(await download.path())).toString()).toContain('/after-waking');
  });

  test("sees a chain's counters rise in the picture, and copies an endpoint's command", async () => {
    const { name, endpoints } = (await find(cluster, { repo: SHOP, name: 'chained' }))!;
    await page.goto(`/previews/local/${name}`);
    const picture = page.getByRole('group', { name: 'Picture' });
    await textOf(picture).toMatch(/fault.*0 calls/s);
    for (let call = 0; call < 3; call++) await get(`${endpoints.web!.url}/flaky`);
    await button('Copy the command for rpc').click();
    await eventually(() => page.evaluate('navigator.clipboard.readText()'), patience).toMatch(
      /^grpcurl .*preview\.localhost/,
    );
    await textOf(picture).toContain('3 calls · 3 dropped');
    await expectAccessible();
  });

  test('launches a branch with a variable and a lifetime, and opens its URL', async () => {
    await page.goto(OURS);
    await button('Launch').click();
    await dialog().getByRole('combobox').fill('sho');
    await page.getByRole('option', { name: SHOP }).click();
    await dialog().getByLabel('Branch, tag or commit').fill('main');
    await dialog().getByRole('button', { name: 'Lifetime' }).click();
    await page.getByRole('option', { name: '4 hours' }).click();
    await textOf(dialog()).toContain('This creates guest/main.');
    await dialog().getByRole('textbox', { name: 'flavour' }).fill('mint');
    await expectAccessible();
    await page.keyboard.press('Enter');
    await page.getByText('The environment is ready').waitFor();
    await expectAccessible();
    expect(await textBehind(dialog().getByRole('link', { name: 'Open' }))).toBe('Flavour: mint');
    await page.keyboard.press('Escape');
    await textOf(rows().filter({ hasText: 'guest/main' })).toMatch(/Ready.*(4h|3h 5\dm)/s);
  });

  test('resets its data after confirming, and sees when that was', async () => {
    await page.getByRole('link', { name: 'guest/main' }).click();
    await button('Reset').click();
    await textOf(dialog()).toContain('lost for good');
    await confirm('Reset');
    await textOf(fact('Data')).toMatch(/^The data was reset at .* UTC/);
    await textOf(statusBadge()).toBe('Ready');
  });

  test('deletes it, but only after confirming', async () => {
    await button('Delete').click();
    await textOf(dialog()).toContain('guest/main');
    await expectAccessible();
    await page.keyboard.press('Enter');
    await dialog().waitFor({ state: 'detached' });
    const identity = { repo: SHOP, name: 'guest/main' };
    const { status, endpoints } = (await find(cluster, identity))!;
    expect(status).toBe('ready');
    await button('Delete').click();
    await confirm('Delete');
    await page.waitForURL(({ pathname, search }) => pathname + search === OURS);
    await eventually(async () => (await get(endpoints.web!.url)).status, patience).toBe(404);
  });

  test("launches from a component's tab, and is told why the launch failed", async () => {
    await page.goto('/catalog/default/component/blog/previews');
    await page.getByText('No environments yet').waitFor();
    await button('Launch').click();
    await page.keyboard.type('no-such-branch\n');
    await textOf(dialog()).toContain('has no branch, tag or commit "no-such-branch"');
    // A second Enter leaves the dialog open.
    await page.keyboard.press('Enter');
    await button('Change and try again').click();
    await dialog().getByLabel('Branch, tag or commit').fill('crash');
    await button('Launch', dialog()).click();
    await textOf(dialog()).toContain('DATABASE_URL is not set');
    await expectAccessible();
    await dialog().getByRole('link', { name: 'See details' }).click();
    await textOf(statusBadge()).toBe('Failed');
    await textOf(page.getByRole('region', { name: 'Diagnosis' })).toMatch(
      /web exited with code 3.*DATABASE_URL is not set/s,
    );
    await button('See the logs of web').click();
    await textOf(logs()).toContain('DATABASE_URL is not set');
    await page.getByText('Before the last crash').click();
    await button('Read again').waitFor();
    await expectAccessible();
  });

  test("runs the scaffolder's template, and finds the result on the component's card", async () => {
    await page.goto('/create/templates/default/preview-environment');
    await page.getByRole('textbox', { name: /^Component/ }).fill('blog');
    await page.getByRole('option', { name: 'blog' }).click();
    await page.getByRole('textbox', { name: /^Name/ }).fill('templated');
    await button('Review').click();
    await button('Create').click();
    expect(await textBehind(page.getByText('Open the preview'))).toBe('Flavour: plain');
    await page.getByText('Manage the environment').click();
    await textOf(statusBadge()).toBe('Ready');
    await page.getByRole('link', { name: 'blog', exact: true }).click();
    await textOf(page.getByRole('region', { name: 'Previews' })).toMatch(
      /guest\/templated.*Ready.*guest\/crash.*Failed/s,
    );
    await expectAccessible();
  });
});

test('the legacy frontend system shows the same pages, here in the dark theme', async () => {
  const { page: legacy, errors } = await visit('/catalog/default/component/blog', {
    system: 'legacy',
    colorScheme: 'dark',
  });
  await textOf(legacy.getByRole('region', { name: 'Previews' })).toContain('guest/crash');
  expect(await legacy.locator('body').getAttribute('data-theme-mode')).toBe('dark');
  await legacy.getByRole('tab', { name: 'Previews' }).click();
  await rows(legacy).first().locator('label').click();
  await expectAccessible(legacy);
  await legacy.getByRole('link', { name: 'guest/crash' }).click();
  await textOf(legacy.getByRole('region', { name: 'Diagnosis' })).toContain('DATABASE_URL is not set');
  await expectAccessible(legacy);
  expect(errors).toEqual([]);
});

test('a failed launch is still on show after a reload, until it is dismissed', async () => {
  await page.goto(`/previews?repo=${BLOG}`);
  const notices = page.getByRole('region', { name: 'Your launches' });
  await textOf(notices).toMatch(/guest\/crash.*exited with code 3.*has no branch, tag or commit "no-such-branch"/s);
  await expectAccessible();
  await button('Dismiss', notices).last().click();
  await textOf(notices).not.toContain('no-such-branch');
});

test('someone of another team can look, but is offered no action and no logs', async () => {
  const { page: theirs, errors } = await visit(`/previews?repo=${BLOG}`, { user: 'outsider' });
  expect(await rows(theirs).first().getByRole('checkbox').isDisabled()).toBe(true);
  await theirs.getByRole('link', { name: 'guest/crash' }).click();
  await textOf(theirs.getByRole('region', { name: 'Diagnosis' })).not.toContain('DATABASE_URL');
  expect(await theirs.getByRole('group', { name: 'Actions' }).getByRole('button').count()).toBe(0);
  await theirs.getByRole('tab', { name: 'Logs' }).click();
  await theirs.getByText('You may not read these logs').waitFor();
  expect(errors).toEqual([]);
});

test('someone whom the policy bars is told whom to ask', async () => {
  const { page: theirs } = await visit('/previews', { user: 'barred' });
  await textOf(theirs.getByRole('alert').filter({ hasText: 'You may not see' })).toContain(
    "Ask the portal's administrator",
  );
  await expectAccessible(theirs);
});

test('a list that could not be loaded says so, and comes back', async () => {
  await page.route('**/api/slipway/environments?*', (route) => route.fulfill(unavailable));
  await page.goto(`/previews?repo=${BLOG}&status=nonsense&offset=-1`);
  await textOf(page.getByRole('alert').filter({ hasText: 'Could not load' })).toContain('The backend is starting.');
  await page.unrouteAll();
  await rowCount().toBe(2);
  expect(guest.errors.splice(0).filter((line) => !line.includes('503'))).toEqual([]);
});

test('several environments are deleted at once, and one that failed can be tried again', async () => {
  await page.getByRole('grid').locator('thead label').click();
  await page.getByRole('searchbox').fill('templated');
  await rowCount().toBe(1);
  await button('Delete 2 selected').click();
  await textOf(dialog()).toMatch(/guest\/templated.*guest\/crash/s);
  await page.route('**/environments/local/*crash*', (route) => route.fulfill(unavailable), { times: 1 });
  await button('Delete', dialog()).click();
  await textOf(dialog()).toMatch(/Could not delete this environment.*guest\/crash.*The backend is starting/s);
  expect(guest.errors.splice(0)).toEqual([expect.stringContaining('503')]);
  await confirm('Delete');
  await eventually(() => rows().filter({ hasNotText: 'Deleting' }).count(), patience).toBe(0);
  expect((await list(cluster, { repo: BLOG })).filter(({ status }) => status !== 'terminating')).toEqual([]);
  expect((await find(cluster, preview.name!))?.status).not.toBe('terminating');
});

test('the address of an environment that is gone says so', async () => {
  await page.goto('/previews/local/long-gone');
  await page.getByText('There is no such environment').waitFor();
  expect(guest.errors.splice(0).filter((line) => !line.includes('404'))).toEqual([]);
});

// The portal off its usual path, and in small windows. portal-browser.test.ts is the tour of the usual one.
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { type Cluster, connect, find, pin, RolloutError, targetOf, up } from '@slipway/core';
import type { Browser, Page } from 'playwright-core';
import { built, configurable, failingJob, missingImage, mistaken } from '../fixtures/portal-browser/cases.ts';
import { Site } from '../fixtures/expose/site.ts';
import { branches as shopBranches } from '../fixtures/portal-browser/shop.ts';
import { get, repository, slipway, uniqueRepo } from '../harness/slipway.ts';
import { eventually, expectWithNote, onTestFinished } from '../jest/extensions.ts';
import { launchBrowser, signIn, type Visitor } from '../portal/browser.ts';
import { BUILD_TIMEOUT, buildApp } from '../portal/build-app.ts';
import { cutOff, isInView, partsOf, patience, refusal, textOf } from '../portal/parts.ts';
import { type Portal, startPortal } from '../portal/start.ts';

const site = new Site();
const repo = uniqueRepo('guest-book');
const LIST = `/previews?repo=${encodeURIComponent(repo)}`;
const [LAPTOP, PHONE] = [
  { width: 1280, height: 800 },
  { width: 390, height: 844 },
];
const [BUILT, FAILING_JOB, MISSING_IMAGE] = [1, 12, 120];
const LONG_TITLE = 'Show the newest entries first, and let a guest page through them';
const LAUNCHED = { repo, name: 'guest/main' };

const branches = { main: configurable };
let cluster: Cluster, portal: Portal, browser: Browser, guest: Visitor, page: Page;
const { button, confirm, dialog, expectAccessible, fact, logs, region, rowCount, rows, statusBadge } = partsOf(
  () => page,
);

const pathOf = (identity: { pr?: number; name?: string }) =>
  `/previews/local/${targetOf(cluster, { repo, ...identity }).name}`;

async function deployFailing(pr: number, title: string, files: Record<string, string>, keepOnFailure: boolean) {
  const commit = { title, url: `https://github.test/${repo}/pull/${pr}` };
  const request = { identity: { repo, pr }, directory: repository(files), owner: 'guest', commit, keepOnFailure };
  await expect(up(cluster, request)).rejects.toThrow(RolloutError);
}

async function deployWithBuild() {
  const flags = ['--repo', repo, '--pr', String(BUILT), '--owner', 'guest'];
  const { exitCode, stderr } = await slipway(['up', ...flags], { cwd: repository(built), env: site.env });
  expectWithNote(exitCode, stderr).toBe(0);
}

async function startAndSignIn(access: { kubeconfigFile: string; systemNamespace: string }) {
  await buildApp();
  const repositories = { [repo]: { branches } };
  portal = await startPortal({ app: true, cluster: access, repositories });
  guest = await signIn(browser, portal, LIST);
  page = guest.page;
  await button('Launch').waitFor();
}

beforeAll(async () => {
  [browser] = await Promise.all([launchBrowser(), site.install('--sleep-after', '1h')]);
  const access = { kubeconfigFile: site.env.KUBECONFIG, systemNamespace: site.systemNamespace };
  cluster = connect(access);
  const steps = [
    startAndSignIn(access),
    deployWithBuild(),
    deployFailing(FAILING_JOB, LONG_TITLE, failingJob, true),
    deployFailing(MISSING_IMAGE, 'Use a smaller image', missingImage, true),
  ];
  // What is still starting when another step fails would escape the clean-up.
  await Promise.allSettled(steps);
  await Promise.all(steps);
}, BUILD_TIMEOUT);

beforeEach(() => {
  branches.main = configurable;
  return page.setViewportSize(LAPTOP);
});

afterEach(async () => {
  await page.unrouteAll();
  // The browser logs each refusal, and these tests are about refusals.
  expect(guest.errors.splice(0).filter((line) => !line.startsWith('Failed to load resource'))).toEqual([]);
});

afterAll(async () => {
  await browser?.close();
  await portal?.stop();
  await cluster?.close();
  await site.remove();
});

// In order: the first launch makes the environment that the others update.
describe('the launch form', () => {
  const field = (name: string) => dialog().getByRole('textbox', { name, exact: true });
  const served = async () => (await get((await find(cluster, LAUNCHED))!.endpoints.web!.url)).body;

  async function openForm() {
    await page.goto('/catalog/default/component/guest-book/previews');
    await button('Launch').click();
    await field('log_level').waitFor();
  }

  async function launch() {
    await button('Launch', dialog()).click();
    await page.getByText('The environment is ready').waitFor();
  }

  test('shows a refusal in view and in plain words, though it has eight variables', async () => {
    await openForm();
    await field('Branch, tag or commit').fill('no..branch');
    await page.keyboard.press('Enter');
    const alert = dialog().getByRole('alert');
    await textOf(alert).toContain('Could not launch');
    expect(await alert.innerText()).not.toMatch(/\bref:/);
    expect(await dialog().getByRole('group', { name: 'Variables' }).getByRole('textbox').count()).toBe(8);
    expect(await isInView(alert)).toBe(true);
    expect(await field('Branch, tag or commit').getAttribute('aria-invalid')).toBe('true');
    await expectAccessible();
  });

  test("offers the repository's variables, and refuses a misspelt one", async () => {
    await openForm();
    expect(await field('flavour').inputValue()).toBe('plain');
    await field('flavour').fill('mint');
    await button('Add a variable').click();
    await page.keyboard.type('curency');
    await page.keyboard.press('Tab');
    await page.keyboard.type('EUR\n');
    await textOf(dialog()).toMatch(/The launch failed(?=.*curency)(?=.*currency)/s);
    await button('Change and try again').click();
    await button('Remove variable 1').click();
    await dialog().getByRole('button', { name: 'Lifetime' }).click();
    await page.getByRole('option', { name: '1 week' }).click();
    await launch();
    await expectAccessible();
    expect(await served()).toMatch(/^mint plain plain/);
  });

  test('offers their last values and shortens a long life, and the page shows the values in use', async () => {
    await page.goto(pathOf(LAUNCHED));
    await textOf(region('Variables')).toMatch(/flavour\s+mint\s+Given/);
    await button('Update').click();
    await textOf(dialog()).toMatch(/This updates guest\/main, which has (7d|6d 23h) left/);
    expect(await field('flavour').inputValue()).toBe('mint');
    await field('size').fill('large');
    await dialog().getByRole('button', { name: 'Lifetime' }).click();
    await page.getByRole('option', { name: '4 hours' }).click();
    await expectAccessible();
    await launch();
    await page.keyboard.press('Escape');
    expect(await served()).toMatch(/^mint large plain/);
    await textOf(region('Variables')).toMatch(/size\s+large\s+Given/);
    await textOf(region('Variables')).toMatch(/currency\s+plain\s+Default/);
    await textOf(fact('Time left')).toMatch(/^(4h|3h 5\dm)$/);
    await expectAccessible();
  });

  test('takes the listed name for that environment, and says why a pinned one gets no lifetime', async () => {
    await pin(cluster, LAUNCHED, true);
    await page.goto(LIST);
    await textOf(rows().filter({ hasText: 'guest/main' })).toContain('Pinned');
    await openForm();
    await field('Name').fill('guest/main');
    await textOf(dialog()).toContain('This updates guest/main, which is pinned. To give it a lifetime, unpin it');
    expect(await dialog().getByRole('button', { name: 'Lifetime' }).isDisabled()).toBe(true);
    expect(await dialog().getByRole('link', { name: 'guest/main' }).getAttribute('href')).toBe(pathOf(LAUNCHED));
  });

  test('leaves a mistake in slipway.yaml on show after a reload, with a way to launch again', async () => {
    branches.main = mistaken;
    await page.goto(pathOf(LAUNCHED));
    await button('Update').click();
    await button('Launch', dialog()).click();
    await button('Change and try again').waitFor();
    await page.reload();
    await textOf(region('Your launches')).toMatch(/Could not launch guest\/main.*slipway\.yaml:1.*prots/s);
    await expectAccessible();
    branches.main = configurable;
    await button('Launch again').click();
    await launch();
    await page.keyboard.press('Escape');
    await region('Your launches').waitFor({ state: 'detached' });
    expect(await served()).toMatch(/^mint large plain/);
  });

  test('links to the environments that a refusal names', async () => {
    const name = pathOf(LAUNCHED).split('/').at(-1);
    const { status, json } = refusal(409, 'ConflictError', `Delete one first: guest/main of ${repo}.`);
    const error = { ...json.error, environments: [{ cluster: 'local', name, label: `guest/main of ${repo}` }] };
    await openForm();
    await page.route('**/api/slipway/launches', (route) =>
      route.request().method() === 'POST' ? route.fulfill({ status, json: { ...json, error } }) : route.fallback(),
    );
    await button('Launch', dialog()).click();
    await dialog().getByRole('alert').getByRole('link', { name: 'guest/main' }).click();
    await page.getByRole('heading', { name: 'guest/main' }).waitFor();
  });
});

describe("an environment's page", () => {
  test('draws the last rollout as one bar for each build and engine, in the order of time', async () => {
    await page.goto(pathOf({ pr: BUILT }));
    const lanes = region('Last rollout').getByRole('list', { name: 'Builds and engines' });
    await textOf(lanes).toMatch(/web image\s+(built|reused) [\d.ms ]+\s+db\s+ready [\d.ms ]+\s+web\s+ready [\d.ms ]+$/);
    const bars = await Promise.all((await lanes.locator('.slipway-bar').all()).map((bar) => bar.boundingBox()));
    const [build, db, web] = bars;
    expect(bars).toHaveLength(3);
    expect(db!.x).toBeGreaterThan(build!.x);
    expect(web!.x).toBeGreaterThanOrEqual(db!.x + db!.width - 4);
    await expectAccessible();
  });

  test('finds a log line that is more than 500 back', async () => {
    await page.goto(`${pathOf({ pr: BUILT })}?tab=logs&engine=db`);
    await textOf(logs()).toContain('600');
    await page.getByRole('searchbox').fill('first line');
    await textOf(logs()).toContain('Search older lines to look further back');
    await button('Search older lines').click();
    await textOf(logs()).toContain('The first line');
  });

  test('gives a guest a link that opens what the bare address does not', async () => {
    await page.goto(pathOf({ pr: BUILT }));
    await textOf(region('Endpoints')).toContain('Share makes a link');
    await button('Share').click();
    await button('Make a link').click();
    const link = await dialog().getByRole('link').innerText();
    await expectAccessible();
    const stranger = await browser.newPage();
    onTestFinished(() => stranger.close());
    expect((await stranger.goto(new URL(link).origin))!.status()).toBe(401);
    await stranger.goto(link);
    await textOf(stranger.locator('body')).toContain('built');
  });

  test("resets one engine's data", async () => {
    await page.goto(pathOf({ pr: BUILT }));
    await button('Reset').click();
    await dialog().getByRole('button', { name: 'Whose data' }).click();
    await page.getByRole('option', { name: 'web' }).click();
    await textOf(dialog()).toContain('The volumes of web return to their first state');
    await expectAccessible();
    await confirm('Reset');
    await textOf(fact('Data')).toMatch(/^The data of web was reset at/);
    await textOf(statusBadge()).toBe('Ready');
  });

  test('says when it sleeps, and wakes it with a click on Open', async () => {
    await pin(cluster, LAUNCHED, false);
    await page.goto(pathOf(LAUNCHED));
    await textOf(fact('Sleeps')).toBe('After 1h without use');
    await button('Sleep').click();
    await textOf(dialog()).toContain('until somebody opens one of its URLs');
    await confirm('Sleep');
    await textOf(fact('Wakes')).toBe('When somebody opens it');
    await expectAccessible();
    const open = page.getByRole('link', { name: 'Open' });
    const [tab] = await Promise.all([page.context().waitForEvent('page'), open.click()]);
    await textOf(tab.locator('body')).toContain('mint large');
    await tab.close();
    await textOf(statusBadge()).toBe('Ready');
  });

  test("shows a failed job's last lines, and does not call them live", async () => {
    await page.goto(pathOf({ pr: FAILING_JOB }));
    await textOf(region('Last rollout')).toMatch(/migrate\s+failed/);
    await button('See the logs of migrate').click();
    await textOf(logs()).toContain('The table orders exists');
    await page.getByRole('status').filter({ hasText: 'Ended' }).waitFor();
    await expectAccessible();
  });

  test('says why a missing image has no logs, and does not call them live', async () => {
    await page.goto(`${pathOf({ pr: MISSING_IMAGE })}?tab=logs`);
    await textOf(logs()).toMatch(/^No lines\. .*busybox:1-missing/);
    await page.getByRole('status').filter({ hasText: 'Not running' }).waitFor();
  });

  test("says that a pull request's first deploy failed, why, and where to read more", async () => {
    await deployFailing(7, 'Send emails', shopBranches.crash, false);
    await page.goto(pathOf({ pr: 7 }));
    await page.getByRole('heading', { name: `The first deploy of ${repo}#7 failed` }).waitFor();
    await textOf(region('Diagnosis')).toContain('web exited with code 3');
    const link = page.getByRole('link', { name: 'Open the pull request' });
    expect(await link.getAttribute('href')).toBe(`https://github.test/${repo}/pull/7`);
    await expectAccessible();
  });
});

describe('the list', () => {
  const search = (text: string) => page.getByRole('searchbox').fill(text);

  test.each([
    ['guest-book#12', FAILING_JOB],
    ['#1', BUILT],
    ['120', MISSING_IMAGE],
  ])('finds the one pull request for %s', async (text, pr) => {
    await page.goto(LIST);
    await search(text);
    await rowCount().toBe(1);
    await textOf(rows()).toMatch(new RegExp(`#${pr}\\b`));
  });

  test('keeps its ticks through a search, and its ticks and filters through the breadcrumb', async () => {
    await page.goto(LIST);
    await rows().filter({ hasText: LONG_TITLE }).locator('label').click();
    await search('smaller');
    await rowCount().toBe(1);
    await rows().locator('label').click();
    await page.getByRole('link', { name: 'Use a smaller image' }).click();
    await region('Diagnosis').waitFor();
    await page.getByRole('navigation', { name: 'Breadcrumbs' }).getByRole('link', { name: 'Previews' }).click();
    await button('Delete 2 selected').waitFor();
    expect(await page.getByRole('searchbox').inputValue()).toBe('smaller');
    expect(new URL(page.url()).searchParams.get('repo')).toBe(repo);
  });

  test('says that the sign-in has expired, and comes back to the same view', async () => {
    await page.goto(LIST);
    await rowCount().toBe(4);
    await page.route('**/api/slipway/**', (route) =>
      route.continue({ headers: { ...route.request().headers(), authorization: 'Bearer expired' } }),
    );
    await search('smaller');
    await textOf(page.getByRole('alert').filter({ hasText: 'Could not' })).toContain('Your sign-in has expired.');
    await expectAccessible();
    await page.unrouteAll();
    await Promise.all([page.waitForEvent('load'), button('Sign in again').dispatchEvent('click')]);
    await textOf(rows()).toContain('Use a smaller image');
  });

  test('tells of a lost connection in its own words', async () => {
    await page.route('**/api/slipway/environments?*', (route) => route.abort());
    await page.goto(LIST);
    await textOf(page.getByRole('alert').filter({ hasText: 'Could not' })).toContain('Check your connection');
  });
});

describe.each([
  ['a laptop', LAPTOP],
  ['a phone', PHONE],
])('on %s, nothing is cut off', (_, size) => {
  const controls = () => page.locator('.slipway').getByRole('button').filter({ visible: true });

  beforeEach(() => page.setViewportSize(size));

  test("in the list's titles and headings", async () => {
    await page.goto(LIST);
    await rowCount().toBe(4);
    await expectAccessible();
    await textOf(rows().filter({ hasText: LONG_TITLE })).toMatch(/Failed.*web.*\dd/s);
    const texts = page.getByRole('columnheader').or(page.getByRole('link', { name: LONG_TITLE }));
    await eventually(() => cutOff(texts.or(controls())), patience).toEqual([]);
  });

  test("in an environment's buttons and events", async () => {
    await page.goto(pathOf({ pr: BUILT }));
    await button('Restart web').scrollIntoViewIfNeeded();
    await expectAccessible();
    expect(await cutOff(controls().or(page.getByRole('group', { name: 'Engines' })))).toEqual([]);
    await page.getByRole('tab', { name: 'Events' }).click();
    await page.getByText('Started container').first().waitFor();
    await expectAccessible();
    expect(await cutOff(page.getByRole('group', { name: 'Events' }))).toEqual([]);
  });

  test('in the buttons of a launch that failed', async () => {
    await page.goto(pathOf(LAUNCHED));
    await button('Update').click();
    await dialog().getByRole('textbox', { name: 'log_level' }).waitFor();
    await expectAccessible();
    await dialog().getByLabel('Branch, tag or commit').fill('no-such-branch');
    await page.keyboard.press('Enter');
    await button('Change and try again').waitFor();
    await expectAccessible();
    for (const one of await dialog().getByRole('button').all()) expect(await isInView(one)).toBe(true);
    await page.keyboard.press('Escape');
    await button('Launch again').waitFor();
    await expectAccessible();
    expect(await cutOff(controls())).toEqual([]);
  });
});

test('once deleting has begun, no way to cancel is offered', async () => {
  const deletion = Promise.withResolvers<void>();
  await page.goto(pathOf({ pr: MISSING_IMAGE }));
  await page.route('**/api/slipway/environments/local/*', async (route) => {
    if (route.request().method() === 'DELETE') await deletion.promise;
    await route.fallback();
  });
  await button('Delete').click();
  await button('Delete', dialog()).click();
  await eventually(
    () =>
      dialog()
        .getByRole('button', { name: /Cancel|Close/ })
        .count(),
    patience,
  ).toBe(0);
  await page.keyboard.press('Escape');
  expect(await dialog().isVisible()).toBe(true);
  deletion.resolve();
  await page.waitForURL('/previews');
});

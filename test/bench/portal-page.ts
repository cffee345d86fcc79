// How soon the portal's pages are usable in Chromium, with few environments and with many. Prints a Markdown table.
import type { Page } from 'playwright-core';
import { until } from '../cluster/waiting.ts';
import { configurable } from '../fixtures/portal-browser/cases.ts';
import { launchBrowser, signIn } from '../portal/browser.ts';
import { buildApp } from '../portal/build-app.ts';
import { type Portal, startPortal } from '../portal/start.ts';
import { FLEET_REPOSITORIES, startFleet } from './portal-fleet.ts';

const SIZES = [40, 1000];
const RUNS = process.argv.includes('--small') ? 1 : 5;
const ROWS = '[aria-label="Environments"] tbody tr';
const CATALOG_ROW = 'a[href^="/catalog/default/component/"]';

/**
 * Runs `act` in the page, and answers with the page's clock once `isDone` holds, the frame is painted and the page
 * takes input again. Timing from outside would add the driver's round trips.
 */
function timed(page: Page, act: string, isDone: string): Promise<number> {
  return page.evaluate(`(async () => {
    const rows = () => [...document.querySelectorAll('${ROWS}')];
    let start = performance.now();
    ${act};
    while (!(${isDone})) {
      if (performance.now() - start > 30000) throw new Error('The page did not get there in 30 s.');
      await new Promise(requestAnimationFrame);
    }
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - start;
  })()`);
}

async function load(page: Page, path: string, isDone: string): Promise<number> {
  await page.goto(path, { waitUntil: 'commit' });
  return timed(page, 'start = 0', isDone);
}

async function openLaunchForm(page: Page): Promise<number> {
  await load(page, '/catalog/default/component/service-12/previews', 'rows().length');
  return timed(
    page,
    `[...document.querySelectorAll('.slipway button')].find((button) => button.textContent === 'Launch').click()`,
    `document.querySelectorAll('.slipway-variable').length === 8`,
  );
}

/** One round, in which each step starts where the last one ended. */
async function round(page: Page): Promise<Record<string, number>> {
  const type = `const field = document.querySelector('[aria-label="Search environments"]').closest('.slipway-search').querySelector('input');
    field.focus(); document.execCommand('insertText', false, 'change-37 service-12')`;
  return {
    "Load Backstage's catalog page, for comparison": await load(page, '/', `document.querySelector('${CATALOG_ROW}')`),
    'Open the list from the sidebar': await timed(
      page,
      `document.querySelector('a[href="/previews"]').click()`,
      'rows().length === 20',
    ),
    'Load the list by its address, with the start of Backstage': await load(page, '/previews', 'rows().length === 20'),
    'Go to the next page': await timed(
      page,
      `const first = rows()[0].dataset.key; document.querySelector('button[aria-label^="Next"]').click()`,
      'rows()[0].dataset.key !== first',
    ),
    'Search, with the 120 ms wait for more typing': await timed(
      page,
      type,
      `rows().every((row) => row.textContent.includes('change-37'))`,
    ),
    'Open an environment, with a rollout of 24 bars': await timed(
      page,
      `rows()[0].querySelector('a').click()`,
      `document.querySelectorAll('.slipway-bar').length === 24`,
    ),
    'Return to the search by the breadcrumb': await timed(
      page,
      `document.querySelector('#Breadcrumbs a').click()`,
      `rows().length && rows().every((row) => row.textContent.includes('change-37'))`,
    ),
    "Open the launch form, with the repository's 8 variables": await openLaunchForm(page),
  };
}

async function untilListed(portal: Portal, count: number): Promise<void> {
  await until(`the portal to list ${count} environments`, async () => {
    const reply = await portal.api('guest', 'GET', '/environments');
    return ((await reply.json()) as { total: number }).total === count;
  });
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}

await buildApp();
const fleet = await startFleet(0);
const repositories = Object.fromEntries(FLEET_REPOSITORIES.map((repo) => [repo, { branches: { main: configurable } }]));
const portal = await startPortal({ app: true, cluster: { kubeconfigFile: fleet.kubeconfigFile }, repositories });
const browser = await launchBrowser();
try {
  const { page } = await signIn(browser, portal, '/');
  await page.locator(CATALOG_ROW).first().waitFor();
  const results = SIZES.map((): Record<string, number>[] => []);
  // The sizes take turns, so that a busy moment hits both. The first turn only fills the browser's cache.
  for (let run = 0; run <= RUNS; run++) {
    for (const [at, size] of SIZES.entries()) {
      fleet.resize(size);
      await untilListed(portal, size);
      const times = await round(page);
      if (run) results[at]!.push(times);
    }
  }
  console.log(
    `Until the portal's page is usable: the median of ${RUNS} runs, signed in, with scripts in the browser's cache.\n`,
  );
  console.log(`| Step | ${SIZES.map((size) => `${size.toLocaleString('en')} environments`).join(' | ')} | Ratio |`);
  console.log('|---|--:|--:|--:|');
  for (const step of Object.keys(results[0]![0]!)) {
    const [few = 0, many = 0] = results.map((rounds) => median(rounds.map((one) => one[step]!)));
    console.log(`| ${step} | ${few.toFixed(0)} ms | ${many.toFixed(0)} ms | ${(many / few).toFixed(2)} |`);
  }
} finally {
  await browser.close();
  await portal.stop();
  await fleet.close();
}

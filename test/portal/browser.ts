import { AxeBuilder } from '@axe-core/playwright';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { addresses, ensureChromium } from '../harness/cluster.ts';
import type { User } from './backend/organisation.ts';
import type { Portal } from './start.ts';

export interface Visit extends BrowserContextOptions {
  user?: User;
  system?: 'legacy';
}

export interface Visitor {
  page: Page;
  /** What the portal's pages have logged as errors, or thrown. */
  errors: string[];
}

/** A Chromium that can reach nothing but this machine and the local cluster, whoever has this machine's port 80. */
export async function launchBrowser(): Promise<Browser> {
  const rules = `MAP *.localhost ${addresses.node}, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE ${addresses.host}`;
  return chromium.launch({
    executablePath: await ensureChromium(),
    args: ['--disable-quic', `--host-resolver-rules=${rules}`],
  });
}

/** Opens `path` in a new profile, and signs in through the portal's sign-in page. */
export async function signIn(browser: Browser, portal: Portal, path: string, visit: Visit = {}): Promise<Visitor> {
  const { user, system, ...options } = visit;
  const context = await browser.newContext({ baseURL: portal.url, viewport: { width: 1440, height: 900 }, ...options });
  context.setDefaultTimeout(60_000);
  if (user)
    await context.route('**/api/auth/guest/refresh*', (route) => route.continue({ url: portal.signInUrl(user) }));
  const page = await context.newPage();
  if (system) await page.addInitScript(`localStorage.setItem('frontend-system', '${system}')`);
  const errors: string[] = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on(
    'console',
    (message) => message.type() === 'error' && errors.push(`${message.text()} ${message.location().url}`),
  );
  await page.goto(path);
  await page.getByRole('button', { name: 'Enter' }).click();
  return { page, errors };
}

/** axe's serious and critical findings, a line each. */
export async function accessibilityFindings(page: Page, within = 'html'): Promise<string[]> {
  // Halfway through a fade, every colour is too faint.
  await page.waitForFunction(
    'document.getAnimations().every((one) => one.playState !== "running" || one.timeline !== document.timeline || one.effect.getTiming().iterations === Infinity)',
  );
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .include(within)
    // React Aria keeps a spoken announcement for seven seconds, even when the button that it names has gone.
    .exclude('[data-live-announcer]')
    // Backstage's own menu button on a phone has no name.
    .exclude('.MuiBottomNavigationAction-root')
    .options({ resultTypes: ['violations'] })
    .analyze();
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}

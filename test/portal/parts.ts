// The parts of the portal's pages, as the browser tests find and check them.
import { expect } from '@jest/globals';
import type { Locator, Page } from 'playwright-core';
import { eventually } from '../jest/extensions.ts';
import { accessibilityFindings } from './browser.ts';

export const patience = { timeout: 60_000, interval: 100 };

export const textOf = (locator: Locator) => eventually(() => locator.innerText(), patience);

/** A reply of Backstage's for `route.fulfill`. */
export function refusal(status: number, name: string, message: string) {
  const json = { error: { name, message }, request: { method: 'GET', url: '/' }, response: { statusCode: status } };
  return { status, json };
}

/** `current` gives the page that the tests are on. */
export function partsOf(current: () => Page) {
  const button = (name: string, within: Page | Locator = current()) =>
    within.getByRole('button', { name, exact: true });
  const rows = (on = current()) => on.getByRole('grid', { name: 'Environments' }).locator('tbody').getByRole('row');
  const dialog = () => current().getByRole('dialog');
  return {
    button,
    rows,
    dialog,
    rowCount: () => eventually(() => rows().count(), patience),
    region: (name: string) => current().getByRole('region', { name }),
    statusBadge: () => current().getByRole('status', { name: 'Status' }),
    logs: () => current().getByRole('log', { name: 'Log lines' }),
    fact: (label: string) => current().getByRole('term').filter({ hasText: label }).locator('+ dd'),

    async confirm(verb: string) {
      await button(verb, dialog()).click();
      await dialog().waitFor({ state: 'detached' });
    },

    /** The whole of the plugin's own pages, and its parts of the catalog's. */
    async expectAccessible(on = current()) {
      const isOurs = new URL(on.url()).pathname.startsWith('/previews');
      expect(await accessibilityFindings(on, isOurs ? 'html' : '.slipway')).toEqual([]);
    },
  };
}

/** The texts of those elements that reach past the window's sides, or that they or their parts cut short. */
export function cutOff(locator: Locator): Promise<string[]> {
  return locator.evaluateAll((elements) =>
    elements
      .filter((element) => {
        const { left, right } = element.getBoundingClientRect();
        const isCut = [element, ...element.querySelectorAll('*')].some(
          (part) =>
            part.clientWidth > 1 &&
            (part.scrollWidth > part.clientWidth + 1 || part.scrollHeight > part.clientHeight + 6),
        );
        return isCut || left < 0 || right > element.ownerDocument.documentElement.clientWidth;
      })
      .map((element) => element.textContent),
  );
}

/** Whether both ends of an element can be seen without scrolling, and nothing lies over them. */
export function isInView(locator: Locator): Promise<boolean> {
  return locator.evaluate((element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    const isTopmost = (x: number, y: number) => element.contains(element.ownerDocument.elementFromPoint(x, y));
    return isTopmost(left + 8, top + 8) && isTopmost(right - 8, bottom - 8);
  });
}

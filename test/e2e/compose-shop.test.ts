import { join } from 'node:path';
import { cpSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { chromium } from 'playwright-core';
import { addresses, ensureChromium, images, kubectl } from '../harness/cluster.ts';
import { objectsIn, preview } from '../harness/preview.ts';
import { eventually } from '../jest/extensions.ts';

test('a shop with only its Compose files works in a browser, and a new product reaches its worker', async () => {
  await using shop = preview();
  cpSync(join(import.meta.dirname, '../fixtures/sources/shop'), shop.cwd, { recursive: true });
  const { namespace, endpoints } = await shop.up(undefined, ['--secret', 'CURRENCY=EUR']);
  expect(Object.keys(endpoints)).toEqual(['frontend', 'api']);

  await using browser = await chromium.launch({
    executablePath: await ensureChromium(),
    args: [`--host-resolver-rules=MAP *.preview.localhost ${addresses.node}, MAP * ~NOTFOUND`],
  });
  const page = await browser.newPage();
  await page.goto(endpoints.frontend.url);
  await page.getByText('kettle').waitFor();
  await page.getByRole('button', { name: 'Add a teapot' }).click();
  await page.getByText('teapot in EUR').waitFor();
  expect(await page.getByRole('listitem').allTextContents()).toEqual(['kettle in EUR', 'teapot in EUR']);
  await eventually(() => kubectl('logs', '-n', namespace, 'deploy/worker'), { timeout: 30_000 }).toContain(
    'packed teapot',
  );

  const jobs = await objectsIn({ namespace }, 'jobs');
  expect(jobs.map(({ metadata, status }) => [metadata.name, status.succeeded])).toEqual([['stock', 1]]);
});

test('forward finds the port of a database that publishes none', async () => {
  await using shop = preview({ 'compose.yaml': { services: { db: { image: images.redis } } } });
  await shop.up();
  const forwarding = shop.run('forward', ['-e', 'db']);
  for await (const line of forwarding.iterable({ from: 'stderr' })) {
    expect(line).toContain('Forwarding to port 6379 of db');
    forwarding.kill('SIGINT');
  }
  expect((await forwarding).stderr).toContain('6379');
});

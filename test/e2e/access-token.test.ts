import { expect, test } from '@jest/globals';
import { shop } from '../fixtures/access/shop.ts';
import { openShop, SHOP } from '../fixtures/action/shop.ts';
import { preview } from '../harness/preview.ts';
import { get } from '../harness/slipway.ts';
import { expectWithNote } from '../jest/extensions.ts';
import { launchBrowser } from '../portal/browser.ts';

test("without the shared gate, a token link or a guest link opens a page and its API's host", async () => {
  await using app = preview(shop({ NAME: 'shop' }, { access: 'token' }));
  const { web, api } = (await app.up()).endpoints;
  const [token, link] = await Promise.all([app.run('token'), app.run('token', ['--link'])]);
  await using browser = await launchBrowser();

  for (const url of [`${web.url}/?slipway_token=${token.stdout}`, String(link.stdout)]) {
    const page = await browser.newPage();
    await page.goto(`${url}#top`);
    expect(await page.locator('#api:not(:empty)').textContent()).toBe('PUT items of shop');
    expect(page.url()).toBe(`${web.url}/#top`);
  }

  expect(link.stdout).not.toContain(token.stdout);
  expect((await get(`${api.url}/items`)).status).toBe(401);
  expect((await get(`${api.url}/hooks/paid`, { method: 'POST' })).status).toBe(200);
  const { stdout: seen } = await app.run('logs', ['--engine', 'web']);
  expect(seen).toContain('PUT /items');
  expect(seen).not.toMatch(/slipway.token/);
});

test('the Action offers the token masked, and its comment says how to get in without it', async () => {
  const repository = await openShop({ 'slipway.yaml': SHOP.replace('port: http', 'port: http, access: token') });
  const { outputs, masked, log, summary } = await repository.run(repository.pull.opened);
  expectWithNote(outputs.status, log).toBe('ready');
  const { url, token, name } = outputs;
  expect((await get(url!)).status).toBe(401);
  expect((await get(url!, { headers: { 'x-slipway-token': token } })).status).toBe(200);
  expect(masked).toContain(token);
  expect(JSON.stringify([log, summary, repository.github.calls])).not.toContain(token);
  expect(await repository.comment()).toContain(`\`slipway token ${name} --link\``);
});

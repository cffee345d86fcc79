import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import type { Browser, Page } from 'playwright-core';
import { paths } from '../cluster/layout.ts';
import { CLIENT_SECRET, startIssuer } from '../fixtures/access/issuer.ts';
import { shop } from '../fixtures/access/shop.ts';
import { addresses, adminKubeconfig, kubectl, kubectlJson } from '../harness/cluster.ts';
import { preview } from '../harness/preview.ts';
import { get, installSlipway, slipway } from '../harness/slipway.ts';
import { eventually } from '../jest/extensions.ts';
import { launchBrowser } from '../portal/browser.ts';

const SYSTEM = 'slipway-access';
const GATE = 'http://slipway-gate.access.localhost';
const asAdministrator = { env: { KUBECONFIG: adminKubeconfig, SLIPWAY_SYSTEM_NAMESPACE: SYSTEM } };
const screenshots = join(paths.state, 'screenshots');

let issuer: Awaited<ReturnType<typeof startIssuer>>;
let browser: Browser;
let reviewer: Page;
let apps: ReturnType<typeof preview>[] = [];
let one;
let two;

beforeAll(async () => {
  mkdirSync(screenshots, { recursive: true });
  issuer = await startIssuer(addresses.host, { gate: `${GATE}/sign-in/done`, shop: `${GATE}/callback` });
  const signIn = ['--sign-in', issuer.url, '--sign-in-client-id', 'gate', '--sign-in-email-domain', 'acme.example'];
  const { env } = await installSlipway(SYSTEM, ['--domain', 'access.localhost', ...signIn], {
    SLIPWAY_SIGN_IN_CLIENT_SECRET: CLIENT_SECRET,
  });
  const login = { ISSUER: issuer.url, CLIENT_SECRET, CALLBACK_URL: '${{ callback.url }}' };
  apps = ['one', 'two'].map((NAME) => preview(shop({ NAME, ...login }), env));
  [one, two, browser] = await Promise.all([apps[0]!.up(), apps[1]!.up(), launchBrowser()]);
  reviewer = await newVisitor();
  expect((await apps[0]!.run('sleep')).exitCode).toBe(0);
});

afterAll(async () => {
  await Promise.all([browser?.close(), ...apps.map((app) => app.run('down', ['--wait']))]);
  issuer.stop();
  await slipway(['uninstall'], asAdministrator);
});

async function newVisitor() {
  const page = await browser.newPage({ viewport: { width: 900, height: 560 } });
  page.setDefaultTimeout(60_000);
  return page;
}

async function signInAs(page: Page, account: string) {
  await page.getByLabel('Account').fill(account);
  await page.getByRole('button', { name: 'Sign in' }).click();
}

async function see(page: Page, text: string | RegExp, screenshot?: string) {
  await page.getByText(text).first().waitFor();
  if (screenshot) await page.screenshot({ path: join(screenshots, `access-${screenshot}.png`) });
}

test('a stranger, an expired link and a forged state each get nothing, and wake nothing', async () => {
  const { web, api } = one.endpoints;
  expect([web.access, api.access]).toEqual(['team', 'team']);
  const { stdout: link } = await apps[0]!.run('token', ['--link', '--expires', '1s']);
  const page = await newVisitor();

  await page.goto(web.url);
  await signInAs(page, 'stranger');
  await see(page, 'You signed in as stranger@elsewhere.example', 'stranger');

  const { exp } = JSON.parse(Buffer.from(String(link).split('.').at(-2)!, 'base64url').toString());
  await eventually(Date.now).toBeGreaterThan(exp * 1000);
  expect((await page.goto(String(link)))!.status()).toBe(401);
  await see(page, 'This link has expired', 'expired');

  const claims = Buffer.from(JSON.stringify({ host: web.host, aud: 'login', exp: 2 ** 32 })).toString('base64url');
  const state = String(link).replace(/.*=([^.]+)\.[^.]+/, `$1.${claims}`);
  for (const path of ['/sign-in/done', '/callback'])
    expect((await page.goto(`${GATE}${path}?code=1&state=${state}`))!.status()).toBe(400);
  await see(page, 'This login cannot be finished', 'forged');

  const preflight = { origin: web.url, 'access-control-request-method': 'PUT' };
  expect((await get(api.url, { method: 'OPTIONS', headers: preflight })).status).toBeLessThan(300);
  expect((await get(api.url)).status).toBe(401);
  expect((await apps[0]!.json('status')).status).toBe('sleeping');
  const { items } = await kubectlJson<{ items }>('get', 'deployments', '-n', one.namespace);
  expect(items.map(({ spec }) => spec.replicas)).toEqual([0]);
});

test("a reviewer opens a sleeping preview's deep link, signs in, watches it wake, and its page calls its API", async () => {
  const deepLink = `${one.endpoints.web.url}/orders/7?tab=a%26b#total`;
  await reviewer.goto(deepLink);
  await signInAs(reviewer, 'reviewer');
  await see(reviewer, /waking/i, 'waking');
  await see(reviewer, 'PUT items of one', 'awake');
  expect(reviewer.url()).toBe(deepLink);
  const { stdout: seen } = await apps[0]!.run('logs', ['--engine', 'web']);
  expect(seen).toContain('PUT /items');
  expect(seen).not.toMatch(/slipway.(token|session|attempt)/);
});

test("the application's own login works in two previews with one registered callback", async () => {
  await reviewer.getByRole('link', { name: 'Log in' }).click();
  await see(reviewer, 'reviewer is logged in to one');
  expect(reviewer.url()).toContain(`${one.endpoints.web.url}/auth/done?`);
  await reviewer.goto(two.endpoints.web.url);
  await see(reviewer, 'PUT items of two');
  await reviewer.getByRole('link', { name: 'Log in' }).click();
  await see(reviewer, 'reviewer is logged in to two', 'login');

  await reviewer.goto(`${one.endpoints.web.url}/login?mode=form_post`, { waitUntil: 'commit' });
  await see(reviewer, 'reviewer is logged in to one');
});

test("one preview's session is useless at another, as a cookie and from its page", async () => {
  const cookies = await reviewer.context().cookies(one.endpoints.web.url);
  const headers = { cookie: `slipway_token=${cookies.find(({ name }) => name === 'slipway_token')!.value}` };
  expect((await get(one.endpoints.web.url, { headers })).status).toBe(200);
  expect((await get(two.endpoints.web.url, { headers })).status).toBe(401);

  const target = `${two.endpoints.api.url}/items`;
  await reviewer.setContent(`<form method="post" action="${target}"><button>Send</button></form>`);
  const [reply] = await Promise.all([reviewer.waitForResponse(target), reviewer.getByRole('button').click()]);
  expect(reply.status()).toBe(401);
});

test("a guest link, the token and a webhook get in, and CI's credential can't read the client secret", async () => {
  const guest = await newVisitor();
  await guest.goto(String((await apps[1]!.run('token', ['--link'])).stdout));
  await see(guest, 'PUT items of two');
  const headers = { 'x-slipway-token': String((await apps[1]!.run('token')).stdout) };
  expect((await get(two.endpoints.api.url, { headers })).status).toBe(200);
  expect((await get(one.endpoints.api.url, { headers })).status).toBe(401);
  expect((await get(`${two.endpoints.api.url}/hooks/paid`, { method: 'POST' })).status).toBe(200);

  const { data } = await kubectlJson<{ data }>('get', 'secret', 'slipway-settings', '-n', SYSTEM);
  expect(
    Object.values(data)
      .map((value) => atob(String(value)))
      .join(),
  ).not.toContain(CLIENT_SECRET);
  const as = `--as=system:serviceaccount:${SYSTEM}:slipway-deployer`;
  await expect(kubectl('get', 'secret', 'slipway-gate', '-n', SYSTEM, as)).rejects.toThrow(/forbidden/i);
});

test('killing the gate lets nobody in, and loses neither a session nor a sign-in that is under way', async () => {
  const { url } = two.endpoints.web;
  const halfway = await newVisitor();
  await halfway.goto(url);
  await halfway.getByLabel('Account').waitFor();
  // A repeated install keeps the client secret, and with it the sessions.
  expect((await slipway(['install'], asAdministrator)).exitCode).toBe(0);

  await kubectl('delete', 'pods', '--all', '--force', '--grace-period=0', '-n', SYSTEM);
  const statuses: number[] = [];
  await eventually(async () => {
    const { items } = await kubectlJson<{ items }>('get', 'pods', '-n', SYSTEM);
    const { status } = await get(url, { signal: AbortSignal.timeout(1000) }).catch(() => ({ status: 504 }));
    statuses.push(status);
    return [items.map((pod) => pod.status.containerStatuses?.[0].ready), status];
  }).toEqual([[true], 401]);
  expect(statuses.filter((status) => status < 400)).toEqual([]);

  await signInAs(halfway, 'reviewer');
  await see(halfway, 'PUT items of two');
  const reply = await reviewer.goto(url);
  expect([reply!.status(), reply!.request().redirectedFrom()]).toEqual([200, null]);
});

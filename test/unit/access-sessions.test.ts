import { describe, expect, test } from '@jest/globals';
import { Message } from '../../proxy/src/message.ts';
import { Sessions } from '../../proxy/src/access/sessions.ts';
import { GUEST_GRANT, nowInSeconds, signClaims } from '../../shared/src/routing/pass.ts';
import { accessOf, at, Site, skipAhead, Visitor } from '../fixtures/access/site.ts';

const token = 'the-token-of-the-shop';
const WEB = 'web.preview.test';

function shop() {
  const access = accessOf('the key of the shop', {
    web: { token, webhooks: ['/hooks/stripe'] },
    api: { token, url: at('api', '/v1'), corsOrigins: ['https://docs.example'] },
    rpc: { token, isGrpcOnly: true },
    admin: { token: 'the-token-of-the-admin' },
    docs: {},
  });
  const site = new Site([access, accessOf('another key', { other: { token } })]);
  return { access, site, visitor: new Visitor(site) };
}

function guestPass(seconds: number) {
  const until = nowInSeconds() + seconds;
  return signClaims({ grant: GUEST_GRANT + WEB, until }, 'the key of the shop', WEB, until);
}

describe.each([
  ['the token', async () => token],
  ['a guest link', () => guestPass(3600)],
])('%s', (_, credential) => {
  test('opens the hosts that share the token, and ends on the page that was asked for', async () => {
    const { site, visitor } = shop();
    const page = await visitor.open(at('web', `/cart?a=%20&slipway_token=${await credential()}`));
    expect([page.url, page.body]).toEqual([at('web', '/cart?a=%20'), 'page /cart?a=%20']);
    expect(visitor.history.map((url) => url.split('?')[0])).toEqual([
      at('web', '/cart'),
      at('api', '/v1'),
      at('web', '/cart'),
    ]);
    const origin = at('web', '');
    expect((await visitor.call(at('api', '/v1/items'), { headers: { origin } })).status).toBe(200);
    expect((await visitor.call(at('admin'))).status).toBe(401);
    expect(site.reached.map(({ target, request }) => [target, Object.keys(request.headers)])).toEqual([
      ['/cart?a=%20', ['accept', 'host']],
      ['/v1/items', ['origin', 'host']],
    ]);
  });

  test('gives a session that is useless at any other host, even one with the same token', async () => {
    const { visitor } = shop();
    await visitor.open(at('web', `/?slipway_token=${await credential()}`));
    const session = visitor.cookies[WEB]!['__Host-slipway_token']!;
    expect(session).not.toContain(token);
    for (const label of ['other', 'admin', 'api']) {
      const cookie = `__Host-slipway_token=${session}`;
      const headers = { cookie, 'x-slipway-token': session };
      expect((await visitor.call(at(label, `/?slipway_token=${session}`), { headers })).status).toBe(401);
    }
  });
});

test('a guest link, and the sessions that it began, end when it expires', async () => {
  const { access, site, visitor } = shop();
  const pass = await guestPass(3600);
  await visitor.open(at('web', `/?slipway_token=${pass}`));
  const remembering = new Sessions(access, WEB, () => false);
  expect(await remembering.check(pass)).toBeDefined();
  site.reached.length = 0;
  skipAhead(3601);
  expect(await remembering.check(pass)).toBeUndefined();
  for (const label of ['web', 'api']) expect((await visitor.call(at(label))).status).toBe(401);
  const page = await new Visitor(site).open(at('web', `/?slipway_token=${pass}`));
  expect([page.status, page.body]).toEqual([401, expect.stringContaining('This link has expired')]);
  expect(site.reached).toEqual([]);
});

test("an address in a router's log is of no use after a minute", async () => {
  const { site, visitor } = shop();
  await visitor.open(at('web', `/?slipway_token=${token}`));
  skipAhead(61);
  expect((await new Visitor(site).open(visitor.history[1]!)).status).toBe(401);
});

test('a changed or unsigned pass gets nothing', async () => {
  const { visitor } = shop();
  const [head, claims, signature] = (await guestPass(60)).split('.');
  const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const longer = encode({ ...JSON.parse(Buffer.from(claims!, 'base64url').toString()), exp: 2 ** 32 });
  for (const forged of [`${head}.${longer}.${signature}`, `${encode({ alg: 'none' })}.${claims}.`, '..', '%'])
    expect((await visitor.open(at('web', `/?slipway_token=${forged}`))).status).toBe(401);
});

test('a new token ends the sessions of the old one', async () => {
  const { access, visitor } = shop();
  await visitor.open(at('web', `/?slipway_token=${token}`));
  access.hosts[WEB]!.token = 'a-new-token-for-the-shop';
  expect((await visitor.call(at('web'))).status).toBe(401);
});

test('a host that a later deploy adds opens with the next page load', async () => {
  const { access, visitor } = shop();
  await visitor.open(at('web', `/?slipway_token=${token}`));
  access.hosts['files.preview.test'] = { url: at('files'), token };
  expect((await visitor.open(at('web', '/cart'))).body).toBe('page /cart');
  expect((await visitor.call(at('files'))).status).toBe(200);
});

test('thirty hosts take no more redirects in a row than a browser follows', async () => {
  const labels = Array.from({ length: 30 }, (_, number) => `host${number}`);
  const visitor = new Visitor(new Site([accessOf('key', Object.fromEntries(labels.map((one) => [one, { token }])))]));
  let page = await visitor.open(at('host7', `/cart?slipway_token=${token}`));
  for (let next; (next = /href="([^"]+)">Continue/.exec(page.body)?.[1]);) page = await visitor.open(next);
  expect(page.url).toBe(at('host7', '/cart'));
  for (const label of labels) expect((await visitor.call(at(label))).status).toBe(200);
});

test.each([
  [{ origin: at('web', ''), 'sec-fetch-site': 'same-site' }, 200],
  [{ origin: at('web', ':8443'), 'sec-websocket-key': 'x' }, 200],
  [{ origin: 'https://docs.example' }, 200],
  [{ origin: 'null', 'sec-fetch-site': 'same-origin' }, 200],
  [{ origin: at('other', ''), 'sec-fetch-site': 'same-site' }, 401],
  [{ origin: at('other', ''), 'sec-websocket-key': 'x' }, 401],
  [{ origin: 'null', 'sec-fetch-site': 'same-site' }, 401],
])("another preview's page can't use a visitor's session: %j gets %d", async (headers, status) => {
  const { visitor } = shop();
  await visitor.open(at('web', `/?slipway_token=${token}`));
  expect((await visitor.call(at('api', '/v1'), { method: 'POST', headers })).status).toBe(status);
});

describe('a preflight', () => {
  const from = (origin: string) => ({
    method: 'OPTIONS',
    headers: { origin, 'access-control-request-method': 'PUT', 'access-control-request-headers': 'authorization' },
  });

  test("gets the application's answer, but none of its content", async () => {
    const { site, visitor } = shop();
    const headers = { 'access-control-allow-origin': '*', 'set-cookie': 'a=1', 'content-length': '7' };
    site.answer = () => new Message(200, headers, Buffer.from('private'));
    const reply = await visitor.call(at('api', '/v1'), from('https://any.example'));
    expect([reply.status, reply.body]).toEqual([200, '']);
    expect(Object.fromEntries(reply.headers)).toEqual({ 'access-control-allow-origin': '*', 'content-length': '0' });
    expect((await visitor.call(at('api', '/v1'), { method: 'OPTIONS' })).status).toBe(401);
  });

  test("wakes nothing, and passes for the preview's own pages", async () => {
    const { site, visitor } = shop();
    site.isAsleep = true;
    const own = await visitor.call(at('api', '/v1'), from(at('web', '')));
    expect([own.status, own.headers.get('access-control-allow-origin')]).toEqual([204, at('web', '')]);
    expect((await visitor.call(at('api', '/v1'), from(at('other', '')))).status).toBe(401);
    expect(site.reached).toEqual([]);
  });
});

describe('a webhook path', () => {
  test('is open, with what lies below it', async () => {
    const { site, visitor } = shop();
    const post = { method: 'POST', headers: { 'x-original-url': '/admin' } };
    for (const path of ['/hooks/stripe', '/hooks/stripe/', '/hooks/stripe/v1.2?a=../b'])
      expect((await visitor.call(at('web', path), post)).status).toBe(200);
    expect(site.reached.filter(({ request }) => request.headers['x-original-url'])).toEqual([]);
  });

  test.each([
    '/hooks',
    '/hooks/stripes',
    '/hooks/stripe/..%2f..%2fadmin',
    '/hooks/stripe/..;/admin',
    '/hooks/stripe//a',
  ])('does not open %s', async (path) => expect((await shop().visitor.call(at('web', path))).status).toBe(401));
});

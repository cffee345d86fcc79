import { expect, test } from '@jest/globals';
import { Message } from '../../proxy/src/message.ts';
import { accessOf, at, GATE, Site, skipAhead, Visitor } from '../fixtures/access/site.ts';

const CALLBACK = `${GATE}/callback`;
const authorize = (parameters: Record<string, string>) =>
  `https://provider.example/authorize?${new URLSearchParams({ redirect_uri: CALLBACK, ...parameters })}`;

function previews() {
  const site = new Site([
    accessOf('one', { web: {}, api: { callback: '/auth/done' } }),
    accessOf('two', { other: {} }),
  ]);
  const visitor = new Visitor(site);
  /** Where the browser goes when the application redirects to `location`. */
  const leave = async (label: string, location: string) => {
    site.answer = () => new Message(302, { location });
    return (await visitor.call(at(label, '/login'))).headers.get('location')!;
  };
  const begin = async (label: string, parameters: Record<string, string> = { state: 'a b&c' }) =>
    new URL(await leave(label, authorize(parameters))).searchParams.get('state')!;
  const finish = (state: string) => visitor.call(`${CALLBACK}?${new URLSearchParams({ code: '1', state })}`);
  return { site, visitor, leave, begin, finish };
}

test('each login returns to the preview that began it, with its own state', async () => {
  const { begin, finish } = previews();
  const states = [await begin('web'), await begin('other'), await begin('other', {})];
  const replies = await Promise.all(states.map(finish));
  expect(replies.map(({ headers }) => headers.get('location'))).toEqual([
    at('api', '/auth/done?code=1&state=a+b%26c'),
    at('other', '/callback?code=1&state=a+b%26c'),
    at('other', '/callback?code=1'),
  ]);
});

test("a login that passes two of a preview's hosts is wrapped once", async () => {
  const { begin } = previews();
  const state = await begin('web');
  expect(await begin('api', { state })).toBe(state);
});

test("a preview that passes on another's state gets the login itself", async () => {
  const { begin, finish } = previews();
  const reply = await finish(await begin('other', { state: await begin('web') }));
  expect(reply.headers.get('location')).toMatch(/^https:\/\/other\./);
});

test('other redirects stay as they are', async () => {
  const { leave } = previews();
  for (const location of ['/next?state=a%20b', authorize({ redirect_uri: at('web', '/own'), state: 'a' })])
    expect(await leave('web', location)).toBe(location);
});

test('a forged, expired or orphaned state leads nowhere', async () => {
  const { site, begin, finish } = previews();
  const [own, other] = [await begin('web'), await begin('other')];
  const swapped = other.replace(/[^.]+$/, own.split('.')[2]!);
  site.reached.length = 0;
  const refusals = await Promise.all(['', 'web.preview.test', at('web'), swapped, `${own}x`].map(finish));
  site.previews.pop();
  refusals.push(await finish(other));
  skipAhead(3601);
  refusals.push(await finish(own));
  for (const { status, headers } of refusals) expect([status, headers.get('location')]).toEqual([400, null]);
  expect(site.reached).toEqual([]);
});

test("a provider's form is posted on, as text", async () => {
  const { visitor, begin } = previews();
  const body = String(new URLSearchParams({ code: '"><script>', state: await begin('other') }));
  const { body: page } = await visitor.call(CALLBACK, { method: 'POST', body });
  expect(page).toContain(`action="${at('other', '/callback')}"`);
  expect(page).toContain('name="code" value="&quot;&gt;&lt;script&gt;"');
  expect(page).toContain('name="state" value="a b&amp;c"');
});

test("a script begins a login by way of the gate, and only from the preview's own page", async () => {
  const { visitor, finish } = previews();
  const via = (url: string, referer: string) =>
    visitor.call(at('other', `/?slipway_login=${encodeURIComponent(url)}`), { headers: { referer } });
  const { headers } = await via(authorize({ state: 'mine' }), at('other'));
  const reply = await finish(new URL(headers.get('location')!).searchParams.get('state')!);
  expect(reply.headers.get('location')).toBe(at('other', '/callback?code=1&state=mine'));
  expect((await via(authorize({}), at('web'))).status).toBe(400);
  expect((await via('https://elsewhere.example/', at('other'))).status).toBe(400);
});

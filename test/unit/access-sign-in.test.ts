import { afterAll, beforeAll, describe, expect, jest, test } from '@jest/globals';
import type { SignInConfig } from '../../shared/src/model/access.ts';
import { startGitHub } from '../fixtures/access/github.ts';
import { CLIENT_SECRET, startIssuer } from '../fixtures/access/issuer.ts';
import { accessOf, at, GATE, Site, skipAhead, Visitor } from '../fixtures/access/site.ts';

const team = { token: 'the-token-of-a-preview', isForTeam: true };
const log = jest.spyOn(console, 'log').mockImplementation(() => {});
let issuer: Awaited<ReturnType<typeof startIssuer>>;

beforeAll(async () => void (issuer = await startIssuer('127.0.0.1', { gate: `${GATE}/sign-in/done` })));
afterAll(() => issuer.stop());

function siteWith(config: Partial<SignInConfig> = {}) {
  const previews = [
    accessOf('one key', { web: team, api: team, admin: { token: 'a-token-of-its-own' } }),
    accessOf('another key', { other: team }),
  ];
  const lists = { orgs: [], teams: [], groups: ['design'], emailDomains: ['acme.example'], scopes: [] };
  const client = { provider: issuer.url, clientId: 'gate', clientSecret: CLIENT_SECRET, groupsClaim: 'groups' };
  const site = new Site(previews, { ...client, ...lists, ...config });
  return { site, visitor: new Visitor(site) };
}

describe('with an OIDC issuer', () => {
  test.each(['reviewer', 'designer'])('the %s signs in once, for all hosts and previews', async (account) => {
    const { site, visitor } = siteWith();
    const page = await visitor.signIn(at('web', '/cart?item=a%26b'), account);
    expect([page.url, page.body]).toEqual([at('web', '/cart?item=a%26b'), 'page /cart?item=a%26b']);
    expect((await visitor.call(at('api'))).status).toBe(200);
    expect((await visitor.open(at('admin'))).status).toBe(401);

    expect((await visitor.call(at('other'))).status).toBe(401);
    visitor.history.length = 0;
    expect((await visitor.open(at('other', '/a'))).body).toBe('page /a');
    expect(visitor.history.filter((url) => url.startsWith(issuer.url))).toEqual([]);
    expect(site.reached.filter(({ request }) => request.headers.cookie)).toEqual([]);
  });

  test.each(['stranger', 'unverified', 'lookalike'])('the %s gets nothing', async (account) => {
    const { site, visitor } = siteWith();
    const page = await visitor.signIn(at('web'), account);
    expect([page.status, page.body]).toEqual([403, expect.stringContaining(`${account}@`)]);
    expect(visitor.cookies['slipway-gate.preview.test']).toEqual({});
    expect(site.reached).toEqual([]);
  });

  test('someone who was refused can use another account', async () => {
    const { visitor } = siteWith();
    const refusal = await visitor.signIn(at('web'), 'stranger');
    const again = /href="([^"]+)">Use another/.exec(refusal.body)![1]!.replaceAll('&amp;', '&');
    expect((await visitor.open(again)).body).toContain('<title>Issuer');
  });

  test('an answer counts only once, with its own state, in the browser that asked', async () => {
    const { site, visitor } = siteWith();
    const form = await visitor.open(at('web'));
    const resume = await visitor.call(form.url, { method: 'POST', body: 'account=reviewer' });
    const answer = (await visitor.call(resume.headers.get('location')!)).headers.get('location')!;
    const cookies = structuredClone(visitor.cookies);

    expect((await new Visitor(site).open(answer)).status).toBe(400);
    expect((await visitor.open(answer.replace(/(state=[^&]+)/, '$1x'))).status).toBe(400);
    expect(site.reached).toEqual([]);
    expect((await visitor.open(answer)).status).toBe(200);
    const copy = new Visitor(site);
    Object.assign(copy.cookies, cookies);
    expect((await copy.open(answer)).status).toBe(502);
  });

  test.each(['web', 'api'])("a sign-in at %s also opens a host behind the preview's own gate", async (label) => {
    const { site, visitor } = siteWith();
    site.apart = 'api.preview.test';
    await visitor.signIn(at(label), 'reviewer');
    for (const host of ['web', 'api']) expect((await visitor.call(at(host))).status).toBe(200);
  });

  test('two tabs can sign in at once', async () => {
    const { visitor } = siteWith();
    await visitor.open(at('web', '/one'));
    await visitor.open(at('other', '/two'));
    expect(Object.keys(visitor.cookies['slipway-gate.preview.test']!)).toHaveLength(2);
  });

  test.each([
    'https://elsewhere.example/',
    'https://web.preview.test@elsewhere.example/',
    'https://name@web.preview.test/',
    'https://web.preview.test:8443/',
    'http://web.preview.test/',
    'https://admin.preview.test/',
    '//web.preview.test/',
  ])('a sign-in never leads to %s', async (to) => {
    const { visitor } = siteWith();
    await visitor.signIn(at('web'), 'reviewer');
    expect((await visitor.call(`${GATE}/sign-in?to=${encodeURIComponent(to)}`)).status).toBe(404);
  });

  test('a script is refused rather than redirected, and gets in with the token', async () => {
    const { visitor } = siteWith();
    expect((await visitor.call(at('web'))).status).toBe(401);
    expect((await visitor.call(at('web'), { headers: { 'x-slipway-token': team.token } })).status).toBe(200);
  });

  test('a session ends after twelve hours, and at once when the lists change or sign-in ends', async () => {
    const { site, visitor } = siteWith();
    await visitor.signIn(at('web'), 'reviewer');
    const { signIn } = site;
    for (const changed of [{ ...signIn!, emailDomains: [] }, undefined]) {
      site.signIn = changed;
      expect((await visitor.call(at('web'))).status).toBe(401);
    }
    site.signIn = signIn;
    expect((await visitor.call(at('web'))).status).toBe(200);
    skipAhead(12 * 3600 + 1);
    expect((await visitor.call(at('web'))).status).toBe(401);
    const onward = await visitor.call(`${GATE}/sign-in?to=${at('web')}`);
    expect(onward.headers.get('location')).toContain(issuer.url);
  });

  test('a wrong client secret, or an issuer that is down, lets nobody in and is logged', async () => {
    const wrong = siteWith({ clientSecret: 'wrong' });
    expect((await wrong.visitor.signIn(at('web'), 'reviewer')).status).toBe(502);
    expect(log).toHaveBeenLastCalledWith(expect.stringContaining('invalid_client'));
    const stopped = await startIssuer('127.0.0.1', {});
    stopped.stop();
    expect((await siteWith({ provider: stopped.url }).visitor.open(at('web'))).status).toBe(502);
    expect(log).toHaveBeenLastCalledWith(expect.stringContaining('ECONNREFUSED'));
  });

  test('declining says so', async () => {
    const { visitor } = siteWith();
    const page = await visitor.open((await visitor.open(at('web'))).url, { method: 'POST', body: 'decline' });
    expect([page.status, page.body]).toEqual([403, expect.stringContaining('declined')]);
  });
});

describe('with GitHub', () => {
  const github = async (more = {}) =>
    siteWith({ provider: 'github', githubUrl: await startGitHub(), orgs: ['acme'], teams: ['agency/design'], ...more });

  test.each([
    ['member', 200],
    ['teammate', 200],
    ['colleague', 200],
    ['invited', 403],
    ['accountant', 403],
    ['outsider', 403],
    ['claimant', 403],
  ])('the %s gets %d', async (account, status) => {
    expect((await (await github()).visitor.signIn(at('web'), account)).status).toBe(status);
  });

  test('it asks for no more than the lists need', async () => {
    const { url } = await (await github({ emailDomains: [] })).visitor.open(at('web'));
    expect(new URL(url).searchParams.get('scope')).toBe('read:org');
  });

  test('a wrong client secret is logged', async () => {
    expect((await (await github({ clientSecret: 'wrong' })).visitor.signIn(at('web'), 'member')).status).toBe(502);
    expect(log).toHaveBeenLastCalledWith(expect.stringContaining('incorrect_client_credentials'));
  });
});

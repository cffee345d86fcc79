import { expect, test } from '@jest/globals';
import { planInputOf } from '../../../test/harness/plan.ts';
import { secretsInData } from '../plan/base/secrets.ts';
import { planRevision } from '../plan/plan.ts';
import { planAccess } from './access.ts';
import { hostsOf } from './hosts.ts';

const lists = { orgs: ['acme'], teams: [], groups: [], emailDomains: [], scopes: [] };
const signIn = { provider: 'github', clientId: 'id', groupsClaim: 'groups', isDefault: true, ...lists };
const withSignIn = { gate: {}, signIn };
const on = (more = {}) => ({ service: 'web', port: 80, ...more });

function inputOf(expose: object, options: object, env = {}) {
  const web = { image: 'web:1', ports: { http: 80 }, env };
  return planInputOf({ 'slipway.yaml': { engines: { web }, expose } }, options);
}

async function revisionOf(settings: object, good?: object) {
  return planRevision(await inputOf({ web: on() }, { settings, state: { good } })).revision;
}

test('sign-in makes team the default of a new environment, and leaves an older one as it is', async () => {
  const [older, newer] = [await revisionOf({}), await revisionOf(withSignIn)];
  const later = await Promise.all([
    revisionOf(withSignIn, older),
    revisionOf({ ...withSignIn, exposure: { domain: 'preview.test', access: 'team' } }, older),
    revisionOf(withSignIn, newer),
    revisionOf({}, newer),
  ]);
  expect([older, newer, ...later].map(({ summary }) => summary.endpoints.web!.access)).toEqual([
    'unlisted',
    'team',
    'unlisted',
    'team',
    'team',
    'token',
  ]);
});

test('a sign-in opens every gated host but one with a token of its own', async () => {
  const expose = { web: on(), api: on({ access: 'token' }), admin: on({ token: '${{ generated.admin }}' }) };
  const input = await inputOf(expose, { settings: withSignIn });
  const hosts = hostsOf(input.spec, input.target, input.settings);
  const access = planAccess(input.spec, hosts, { ...input, valueOf: (name) => name.padEnd(16, '-') });
  expect(Object.values(access.hosts).map(({ isForTeam }) => isForTeam)).toEqual([true, true, false]);
});

test("a preview doesn't inherit the token with which the shared gate guards its base", async () => {
  const input = await inputOf({ web: on({ token: '${{ generated.door }}' }) }, { settings: withSignIn });
  const { revision, secrets } = planRevision({ ...input, gateAddress: '10.0.0.1' });
  expect(Object.keys(secrets.kept)).toContain('generated.door');
  expect(secretsInData(secrets, revision).kept).toEqual({});
});

test("callback.url is the installation's one address", async () => {
  const input = await inputOf({ web: on() }, { settings: { gate: {} } }, { BACK: '${{ callback.url }}' });
  expect(JSON.stringify(planRevision(input).revision)).toContain('"http://slipway-gate.preview.test/callback"');
});

test.each([
  [{ access: 'team' }, {}, /expose.web.access is team, and this installation has no sign-in/],
  [{}, { BACK: '${{ callback.url }}' }, /callback.url is used, but this installation has no shared gate/],
  [{}, { BACK: '${{ callback.uri }}' }, /Did you mean "callback.url"/],
  [{ webhooks: '/' }, {}, /webhooks would open every path/],
  [{ webhooks: '/hooks/*' }, {}, /must be a plain path/],
  [{ path: '/api', webhooks: '/apis' }, {}, /has the path \/apis, which is not below/],
  [{ callback: 'https://elsewhere.example' }, {}, /must be a plain path/],
])('%j with the variables %j is refused', async (endpoint, env, message) => {
  await expect(inputOf({ web: on(endpoint) }, {}, env).then(planRevision)).rejects.toThrow(message);
});

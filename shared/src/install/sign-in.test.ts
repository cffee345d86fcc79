import { expect, test } from '@jest/globals';
import { settingsSchema } from '../config/settings.ts';
import { chooseSignIn, signInConfigOf, type SignInOptions } from './sign-in.ts';

const github = { signIn: 'github', signInClientId: 'id', signInClientSecret: 'secret\n', signInOrg: ['acme'] };
const issuer = { signIn: 'https://id.example', signInClientId: 'id', signInClientSecret: 'secret' };

/** Each set of options is one run of `install`. */
function install(...runs: (SignInOptions & { access?: string })[]) {
  let signIn, config, access;
  for (const options of runs) {
    access = options.access ?? access;
    signIn = chooseSignIn(options, options.access, signIn);
    const settings = settingsSchema.parse({ salt: 's'.repeat(32), exposure: { domain: 'p.test', access }, signIn });
    config = signInConfigOf(settings, options, config);
  }
  return { signIn, config };
}

test('a repeated install keeps what it does not name, and only the gate gets the secret', () => {
  const { signIn, config } = install(github, { signInEmailDomain: ['@Acme.example'] }, {});
  expect(config).toMatchObject({ orgs: ['acme'], emailDomains: ['acme.example'], clientSecret: 'secret' });
  expect(JSON.stringify(signIn)).not.toContain('secret');
  expect(install(github, { signIn: false })).toEqual({});
});

test('team is the default until --access names another', () => {
  expect(install({ access: 'public' }, github).signIn.isDefault).toBe(true);
  expect(install(github, { access: 'public' }, {}).signIn.isDefault).toBe(false);
});

test.each<[object[], RegExp]>([
  [[issuer], /Say who may sign in, with --sign-in-group or --sign-in-email-domain/],
  [[github, { signInOrg: [''] }], /Say who may sign in/],
  [[{ ...github, signInEmailDomain: ['acme.example'] }, issuer], /Say who may sign in/],
  [[{ ...github, signInClientSecret: '' }], /slipway-gate.p.test\/sign-in\/done.*SLIPWAY_SIGN_IN_CLIENT_SECRET/],
  [[github, { signInClientId: 'another' }], /SLIPWAY_SIGN_IN_CLIENT_SECRET/],
  [[{ ...github, signInGroup: ['a'] }], /--sign-in-group is for an OIDC issuer/],
  [[{ ...issuer, signInOrg: ['acme'] }], /are for GitHub/],
  [[{ ...github, signInTeam: ['design'] }], /--sign-in-team must be ORG\/TEAM/],
  [[{ ...github, signInEmailDomain: ['*'] }], /--sign-in-email-domain must be a domain/],
  [[{ ...issuer, signIn: 'google' }], /--sign-in must be github, or an OIDC issuer's URL/],
  [[{ ...issuer, signIn: 'http://id.example' }], /must start with https/],
  [[{ signInOrg: ['acme'] }], /need --sign-in/],
  [[{ ...github, access: 'team' }, { signIn: false }], /--access team needs --sign-in/],
])('%j is refused', (runs, message) => expect(() => install(...runs)).toThrow(message));

import * as oauth from 'openid-client';
import type { SignInConfig } from '../../../../shared/src/model/access.ts';
import { isInDomains, type Provider, TIMEOUT_SECONDS } from './provider.ts';

/** Reads from GitHub's API as the visitor. It gives nothing for what they may not see. */
type Read = <T>(path: string) => Promise<T | undefined>;

/** GitHub speaks OAuth without OIDC, so its API says who has signed in. */
export function githubProvider(config: SignInConfig): Provider {
  const { githubUrl = 'https://github.com', clientId, clientSecret, orgs, teams, emailDomains, scopes } = config;
  const issuer = `${githubUrl}/login/oauth`;
  const server = { issuer, authorization_endpoint: `${issuer}/authorize`, token_endpoint: `${issuer}/access_token` };
  const client = new oauth.Configuration(server, clientId, clientSecret);
  client.timeout = TIMEOUT_SECONDS;
  if (githubUrl.startsWith('http:')) oauth.allowInsecureRequests(client);
  const needed = [(orgs.length || teams.length) && 'read:org', emailDomains.length && 'user:email'];
  const scope = [...needed.filter(Boolean), ...scopes].join(' ');

  return {
    authorizationUrl(parameters, asksForAccount) {
      const prompt = asksForAccount ? { prompt: 'select_account' } : undefined;
      return Promise.resolve(oauth.buildAuthorizationUrl(client, { ...parameters, scope, ...prompt }));
    },
    async identify(answer, checks) {
      const { access_token: token } = await oauth.authorizationCodeGrant(client, answer, checks);
      const read: Read = async <T>(path: string) => {
        const response = await oauth.fetchProtectedResource(client, token, new URL(apiUrlOf(githubUrl) + path), 'GET');
        if (response.ok) return (await response.json()) as T;
        await response.body?.cancel();
        if (response.status === 404) return undefined;
        if (response.status !== 403) throw new Error(`GitHub answered ${response.status} to ${path}`);
        console.log(`GitHub refused ${path}. An organisation may have to approve the OAuth app.`);
        return undefined;
      };
      const user = await read<{ login: string }>('/user');
      if (!user) throw new Error('GitHub did not say who signed in');
      return { name: user.login, isMember: await isMember(user.login, read, config) };
    },
  };
}

async function isMember(login: string, read: Read, { orgs, teams, emailDomains }: SignInConfig): Promise<boolean> {
  const memberships = [
    ...orgs.map((org) => `/user/memberships/orgs/${org}`),
    ...teams.map((team) => `/orgs/${team.replace('/', '/teams/')}/memberships/${encodeURIComponent(login)}`),
  ];
  for (const path of memberships) {
    const membership = await read<{ state: string; role: string }>(path);
    // Someone who has only been invited is "pending", and a billing manager is no member.
    if (membership?.state === 'active' && membership.role !== 'billing_manager') return true;
  }
  if (!emailDomains.length) return false;
  const emails = await read<{ email: string; verified: boolean }[]>('/user/emails?per_page=100');
  return Boolean(emails?.some(({ email, verified }) => verified && isInDomains(email, emailDomains)));
}

function apiUrlOf(githubUrl: string): string {
  const { host } = new URL(githubUrl);
  return host === 'github.com' || host.endsWith('.ghe.com') ? `https://api.${host}` : `${githubUrl}/api/v3`;
}

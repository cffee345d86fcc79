import * as oauth from 'openid-client';
import type { SignInConfig } from '../../../../shared/src/model/access.ts';
import { isInDomains, type Provider, TIMEOUT_SECONDS } from './provider.ts';

type Claims = Record<string, unknown>;

export function oidcProvider(config: SignInConfig): Provider {
  let discovered: oauth.Configuration | undefined;
  // Not at the start: an issuer that is down must not keep the gate from serving tokens and sessions.
  const connect = async (): Promise<oauth.Configuration> => (discovered ??= await discover(config));
  return {
    async authorizationUrl(parameters, asksForAccount) {
      const client = await connect();
      // Some issuers give groups only for this scope, and others refuse a scope that they don't know.
      const asksForGroups = config.groups.length && client.serverMetadata().scopes_supported?.includes('groups');
      const scope = [...new Set(['openid', 'email', ...(asksForGroups ? ['groups'] : []), ...config.scopes])].join(' ');
      return oauth.buildAuthorizationUrl(client, { ...parameters, scope, ...(asksForAccount && { prompt: 'login' }) });
    },
    async identify(answer, checks) {
      const client = await connect();
      const tokens = await oauth.authorizationCodeGrant(client, answer, { ...checks, idTokenExpected: true });
      const idToken = tokens.claims()!;
      // An issuer may keep the address and the groups out of the ID token.
      const needsMore = !isMember(idToken, config) && client.serverMetadata().userinfo_endpoint;
      const claims: Claims = needsMore ? await oauth.fetchUserInfo(client, tokens.access_token, idToken.sub) : idToken;
      const name = [claims.email, idToken.email].find((email) => typeof email === 'string') ?? idToken.sub;
      return { name, isMember: isMember(claims, config) };
    },
  };
}

function discover({ provider, clientId, clientSecret }: SignInConfig): Promise<oauth.Configuration> {
  const authenticate: oauth.ClientAuth = (server, ...rest) => {
    const takesPost = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    (takesPost ? oauth.ClientSecretPost : oauth.ClientSecretBasic)(clientSecret)(server, ...rest);
  };
  return oauth.discovery(new URL(provider), clientId, undefined, authenticate, {
    timeout: TIMEOUT_SECONDS,
    execute: provider.startsWith('http:') ? [oauth.allowInsecureRequests] : [],
  });
}

function isMember(claims: Claims, { groups, groupsClaim, emailDomains }: SignInConfig): boolean {
  const { email, email_verified: isVerified } = claims;
  // Many issuers let a user type any address. Amazon Cognito writes the flag as a text.
  if (typeof email === 'string' && String(isVerified) === 'true' && isInDomains(email, emailDomains)) return true;
  return [claims[groupsClaim]].flat().some((group) => typeof group === 'string' && groups.includes(group));
}

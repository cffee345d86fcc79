import type { RegistryLogin } from '../../model/image.ts';
import { IDENTITY_TOKEN } from './docker-config.ts';
import { RegistryError } from './errors.ts';
import { type HttpRequest, readBody, refusalOf, send } from './http.ts';

/** How a registry wants to be signed in to, from its WWW-Authenticate header. */
export interface Challenge {
  /** The token service. A registry without one takes the password itself. */
  realm?: URL;
  service?: string;
}

export function parseChallenge(header: string, registry: URL): Challenge {
  if (!/^bearer\b/i.test(header)) return {};
  const parameter = (name: string): string | undefined =>
    new RegExp(`\\b${name}=(?:"([^"]*)"|([^\\s,]*))`, 'i').exec(header)?.slice(1).join('');
  const realm = URL.parse(parameter('realm') ?? '');
  // A password must not leave in the clear where the registry itself speaks TLS.
  if (realm?.protocol !== 'https:' && realm?.protocol !== registry.protocol)
    throw new RegistryError(`${registry.host} names no token service that can be reached safely.`);
  return { realm: realm!, service: parameter('service') };
}

/** The Authorization header for these scopes. Without a login, it is for an anonymous caller. */
export async function authorize(
  { realm, service }: Challenge,
  scopes: string[],
  login: RegistryLogin | undefined,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const basic = login && `Basic ${Buffer.from(`${login.username}:${login.password}`).toString('base64')}`;
  if (!realm) return basic;

  const url = new URL(realm);
  let request: HttpRequest;
  if (login?.username === IDENTITY_TOKEN) {
    const form = new URLSearchParams({
      grant_type: 'refresh_token',
      refresh_token: login.password,
      client_id: 'slipway',
      service: service ?? '',
      scope: scopes.join(' '),
    });
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    request = { method: 'POST', headers, body: Buffer.from(form.toString()) };
  } else {
    if (service) url.searchParams.set('service', service);
    for (const scope of scopes) url.searchParams.append('scope', scope);
    request = { headers: basic ? { authorization: basic } : {} };
  }
  const response = await send(url, { ...request, signal });
  if (response.statusCode !== 200) throw await refusalOf(response, url.host);
  const body = (await readBody(response)).toString();
  try {
    const { token, access_token: accessToken } = JSON.parse(body) as Record<string, string | undefined>;
    return `Bearer ${token ?? accessToken}`;
  } catch {
    throw new RegistryError(`${url.host} gave no token.`);
  }
}

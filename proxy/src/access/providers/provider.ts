import type { AuthorizationCodeGrantChecks } from 'openid-client';

export const TIMEOUT_SECONDS = 10;

/** Who has signed in. */
export interface Person {
  name: string;
  /** Whether one of the operator's lists names them. */
  isMember: boolean;
}

/** Where the team has its accounts. */
export interface Provider {
  /** With `asksForAccount`, the provider doesn't just take the account that is signed in there. */
  authorizationUrl(parameters: Record<string, string>, asksForAccount: boolean): Promise<URL>;
  /** `answer` is the address to which the provider returned the browser. */
  identify(answer: URL, checks: AuthorizationCodeGrantChecks): Promise<Person>;
}

/** A subdomain is another domain. */
export function isInDomains(email: string, domains: string[]): boolean {
  return domains.some((domain) => email.toLowerCase().endsWith(`@${domain}`));
}

// Who gets into a preview: what the planner, `install` and the gates agree on.

/** On the shared gate's own host: where a sign-in begins, and where its provider returns it. */
export const SIGN_IN_PATH = '/sign-in';
export const SIGNED_IN_PATH = '/sign-in/done';
/** On the same host: where the applications' providers return their logins. */
export const CALLBACK_PATH = '/callback';

/** Where a visitor signs in, to go on to `address`. */
export function signInUrl(gateUrl: string, address: string): string {
  return `${gateUrl}${SIGN_IN_PATH}?to=${encodeURIComponent(address)}`;
}

export interface HostAccess {
  /** An address that the router leads to the gate. On a host with only some paths routed, it is one of those. */
  url: string;
  /** A host without one is open. */
  token?: string;
  /** Whether signing in opens it too. */
  isForTeam?: boolean;
  /** No browser can visit it. */
  isGrpcOnly?: boolean;
  /** Pages outside the preview that may call it with a visitor's session. */
  corsOrigins?: string[];
  /** These paths, and what is below them, are open. */
  webhooks?: string[];
  /** The path at which the application takes the provider's answer to a login. */
  callback?: string;
}

export interface PreviewAccess {
  /** It signs this preview's sessions, links and logins, and no other's. */
  key: string;
  /** The origin of the shared gate's own host, if the installation has one. */
  gateUrl?: string;
  /** By host name. */
  hosts: Record<string, HostAccess>;
}

/** Whoever matches one entry of one list may sign in. */
export interface SignInSettings {
  /** `github`, or the URL of an OIDC issuer. */
  provider: string;
  clientId: string;
  /** For GitHub Enterprise. */
  githubUrl?: string;
  orgs: string[];
  /** Each as `ORG/TEAM`. */
  teams: string[];
  groups: string[];
  emailDomains: string[];
  groupsClaim: string;
  /** Besides those that the lists call for. */
  scopes: string[];
}

export interface SignInConfig extends SignInSettings {
  clientSecret: string;
}

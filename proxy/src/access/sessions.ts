import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { HostAccess, PreviewAccess } from '../../../shared/src/model/access.ts';
import {
  GUEST_GRANT,
  nowInSeconds,
  type Pass,
  signClaims,
  TEAM_GRANT,
  verifyClaims,
} from '../../../shared/src/routing/pass.ts';
import { TOKEN_PARAMETER } from '../../../shared/src/model/proxy.ts';
import type { Call } from '../call.ts';
import type { Message } from '../message.ts';
import { HostCookie } from './cookies.ts';
import { isPageLoad, redirect, redirectingPage } from './page.ts';

const TOKEN_SESSION_SECONDS = 30 * 86_400;
/** Routers log addresses, so a pass in a redirect is good only for as long as a slow browser needs. */
const REDIRECT_SECONDS = 60;
/** Browsers follow 20 redirects in a row, and a sign-in has used some of them. */
const HOSTS_IN_A_ROW = 8;
const MAX_REMEMBERED = 64;

/** An address that gives its visitor a session at a host, and then leads to `pass.returnTo`. */
export async function entryUrl({ key, hosts }: PreviewAccess, hostname: string, pass: Pass): Promise<string> {
  const signed = await signClaims(pass, key, hostname, Math.min(pass.until, nowInSeconds() + REDIRECT_SECONDS));
  return `${hosts[hostname]!.url}?${TOKEN_PARAMETER}=${signed}`;
}

/** The sessions at one gated host. The gate stores none: each is a signed pass in the visitor's cookie. */
export class Sessions {
  readonly cookie: HostCookie;
  readonly #preview: PreviewAccess;
  readonly #hostname: string;
  readonly #host: HostAccess;
  readonly #isTeamGrantCurrent: (grant: string) => boolean;
  readonly #tokenDigest: Buffer;
  /** Checking a signature takes longer than all the rest of a request. */
  readonly #verified = new Map<string, Pass & { exp: number }>();

  constructor(preview: PreviewAccess, hostname: string, isTeamGrantCurrent: (grant: string) => boolean) {
    this.#preview = preview;
    this.#hostname = hostname;
    this.#host = preview.hosts[hostname]!;
    this.#isTeamGrantCurrent = isTeamGrantCurrent;
    this.#tokenDigest = digestOf(this.#host.token!);
    this.cookie = new HostCookie(TOKEN_PARAMETER, this.#host.url);
  }

  /** What a token or a signed pass is worth at this host. */
  async check(text: string | undefined): Promise<Pass | undefined> {
    if (!text) return undefined;
    const known = this.#verified.get(text);
    if (known) return known.exp > nowInSeconds() ? known : undefined;
    if (timingSafeEqual(digestOf(text), this.#tokenDigest))
      return { grant: this.#tokenGrant(this.#host), until: nowInSeconds() + TOKEN_SESSION_SECONDS };
    const pass = await verifyClaims<Pass>(text, this.#preview.key, this.#hostname);
    if (!pass || !this.#opens(pass.grant, this.#host)) return undefined;
    if (this.#verified.size === MAX_REMEMBERED) this.#verified.clear();
    this.#verified.set(text, pass);
    return pass;
  }

  /** Whether a deploy has changed the hosts since this session began. */
  isOutdated({ grant, opened }: Pass): boolean {
    return opened !== undefined && opened !== digestOfHosts(this.#hostsOpenedBy(grant));
  }

  /**
   * Sets this host's cookie. Only a host can set its own, so the browser is sent round all the others that the pass
   * opens, and from the last back to `path` on the first.
   */
  async begin(call: Call, { grant, until, returnTo }: Pass, path: string): Promise<Message> {
    const hostnames = this.#hostsOpenedBy(grant);
    const session: Pass = { grant, until, opened: digestOfHosts(hostnames) };
    const signed = await signClaims(session, this.#preview.key, this.#hostname, until);
    const headers = { 'set-cookie': this.cookie.set(signed, until) };

    const first = returnTo ? new URL(returnTo).hostname : this.#hostname;
    const others = hostnames.filter((hostname) => hostname !== first);
    const visited = others.indexOf(this.#hostname) + 1;
    if (visited === others.length) return redirect(returnTo ?? path, headers);
    const onward = { grant, until, returnTo: returnTo ?? new URL(this.#host.url).origin + path };
    const next = await entryUrl(this.#preview, others[visited]!, onward);
    const needsBreak = (visited + 1) % HOSTS_IN_A_ROW === 0 && isPageLoad(call);
    return needsBreak ? redirectingPage(next, 'location.hash', headers) : redirect(next, headers);
  }

  #hostsOpenedBy(grant: string): string[] {
    return Object.entries(this.#preview.hosts)
      .filter(([, host]) => host.token && !host.isGrpcOnly && this.#opens(grant, host))
      .map(([hostname]) => hostname);
  }

  /** A new token, or a change in who may sign in, gives another grant and so ends the sessions of the old one. */
  #opens(grant: string, host: HostAccess): boolean {
    if (grant.startsWith(TEAM_GRANT)) return Boolean(host.isForTeam) && this.#isTeamGrantCurrent(grant);
    if (!grant.startsWith(GUEST_GRANT)) return grant === this.#tokenGrant(host);
    const invitedTo = this.#preview.hosts[grant.slice(GUEST_GRANT.length)];
    return invitedTo?.token === host.token || Boolean(invitedTo?.isForTeam && host.isForTeam);
  }

  #tokenGrant({ token }: HostAccess): string {
    return `token:${createHmac('sha256', this.#preview.key).update(`token ${token}`).digest('hex').slice(0, 16)}`;
  }
}

/** Digests have one length, so comparing them takes the same time for any guess. */
function digestOf(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

function digestOfHosts(hostnames: string[]): string {
  return digestOf(hostnames.toSorted().join()).toString('hex', 0, 4);
}

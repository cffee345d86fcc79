import { createHmac } from 'node:crypto';
import escapeHtml from 'escape-html';
import * as oauth from 'openid-client';
import { SIGN_IN_PATH, SIGNED_IN_PATH, type SignInConfig, signInUrl } from '../../../shared/src/model/access.ts';
import { nowInSeconds, signClaims, TEAM_GRANT, verifyClaims } from '../../../shared/src/routing/pass.ts';
import type { Call } from '../call.ts';
import type { Message } from '../message.ts';
import type { FindPreview } from './callback.ts';
import { HostCookie } from './cookies.ts';
import { link, page, redirect, redirectingPage } from './page.ts';
import { githubProvider } from './providers/github.ts';
import { oidcProvider } from './providers/oidc.ts';
import type { Provider } from './providers/provider.ts';
import { entryUrl } from './sessions.ts';

/** The provider is asked again after this long, so whoever has left the team is out by then. */
const SESSION_SECONDS = 12 * 3600;
const ATTEMPT_SECONDS = 15 * 60;
/** The address waits in a cookie, and browsers drop one of more than 4 kB. */
const MAX_ADDRESS_LENGTH = 2000;

/** A sign-in that is under way. It waits in the browser, so any of the gate's pods can finish it. */
interface Attempt {
  to: string;
  verifier: string;
}

/** Signs the team in, once for all previews, and sends each visitor on with a pass for the one that they asked for. */
export class SignIn {
  /** It changes with the provider and the lists, which ends every session. */
  readonly grant: string;
  readonly #provider: Provider;
  readonly #url: string;
  readonly #key: string;
  readonly #find: FindPreview;
  readonly #session: HostCookie;

  constructor(config: SignInConfig, url: string, key: string, find: FindPreview) {
    this.#key = createHmac('sha256', key).update(JSON.stringify(config)).digest('hex');
    this.grant = TEAM_GRANT + createHmac('sha256', this.#key).update('grant').digest('hex').slice(0, 16);
    this.#provider = config.provider === 'github' ? githubProvider(config) : oidcProvider(config);
    this.#url = url;
    this.#find = find;
    this.#session = new HostCookie('slipway_session', url);
  }

  async begin({ query, request }: Call): Promise<Message> {
    const parameters = new URLSearchParams(query);
    const to = this.#previewAddress((parameters.get('to') ?? '') + (parameters.get('fragment') ?? ''));
    if (!to) return noPreview();
    const session = await verifyClaims(this.#session.take(request) ?? '', this.#key, 'session');
    if (session) return this.#enter(to, session.exp);
    // Only a script can see a link's #fragment, which the provider's pages would lose.
    if (request.header('sec-fetch-dest') === 'document' && !parameters.has('fragment'))
      return redirectingPage(`${this.#url}${SIGN_IN_PATH}?${query}&fragment=`, 'encodeURIComponent(location.hash)');
    return this.#askProvider(to, parameters.has('again')).catch((error: unknown) => this.#failure(error, to));
  }

  async finish({ query, request }: Call): Promise<Message> {
    const answer = new URL(`${this.#url}${SIGNED_IN_PATH}?${query}`);
    const state = answer.searchParams.get('state') ?? '';
    const cookie = this.#attemptCookie(state);
    const attempt = await verifyClaims<Attempt>(cookie.take(request) ?? '', this.#key, `attempt ${state}`);
    if (!attempt) {
      const advice = "<p>It took too long, or began in another browser. Open the preview's link again.</p>";
      return page(400, 'This sign-in cannot be finished', advice);
    }
    const reply = await this.#judge(answer, state, attempt).catch((error: unknown) => this.#failure(error, attempt.to));
    reply.headers['set-cookie'] = [reply.header('set-cookie'), cookie.set('', 0)].filter(Boolean);
    return reply;
  }

  async #askProvider(to: string, asksForAccount: boolean): Promise<Message> {
    const [state, verifier] = [oauth.randomState(), oauth.randomPKCECodeVerifier()];
    const url = await this.#provider.authorizationUrl(
      {
        redirect_uri: this.#url + SIGNED_IN_PATH,
        state,
        code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
        code_challenge_method: 'S256',
      },
      asksForAccount,
    );
    const expiresAt = nowInSeconds() + ATTEMPT_SECONDS;
    const attempt = await signClaims({ to, verifier } satisfies Attempt, this.#key, `attempt ${state}`, expiresAt);
    return redirect(url.href, { 'set-cookie': this.#attemptCookie(state).set(attempt, expiresAt) });
  }

  async #judge(answer: URL, state: string, { to, verifier }: Attempt): Promise<Message> {
    const { name, isMember } = await this.#provider.identify(answer, {
      expectedState: state,
      pkceCodeVerifier: verifier,
    });
    console.log(`Sign-in of ${JSON.stringify(name)}: ${isMember ? 'let in' : 'refused, as on none of the lists'}.`);
    if (!isMember) {
      const advice = `<p>You signed in as <b>${escapeHtml(name)}</b>, who is not on the team that may open these previews.</p>
<p>${link(`${signInUrl(this.#url, to)}&again`, 'Use another account')}, or ask someone on the team for a guest link.</p>`;
      return page(403, 'This preview is for its team', advice);
    }
    const until = nowInSeconds() + SESSION_SECONDS;
    const reply = await this.#enter(to, until);
    reply.headers['set-cookie'] = this.#session.set(await signClaims({}, this.#key, 'session', until), until);
    return reply;
  }

  async #enter(to: string, until: number): Promise<Message> {
    const { hostname } = new URL(to);
    const preview = this.#find(hostname);
    if (!preview) return noPreview();
    return redirect(await entryUrl(preview, hostname, { grant: this.grant, until, returnTo: to }));
  }

  /** The address, if it is on a host that signing in opens. */
  #previewAddress(text: string): string | undefined {
    const url = URL.parse(text);
    const host = url && this.#find(url.hostname)?.hosts[url.hostname];
    if (!host?.isForTeam || !url?.href.startsWith(`${new URL(host.url).origin}/`)) return undefined;
    return url.href.length > MAX_ADDRESS_LENGTH ? host.url : url.href;
  }

  /** Each attempt has its own, as several tabs may sign in at once. */
  #attemptCookie(state: string): HostCookie {
    return new HostCookie(`slipway_attempt_${state.slice(0, 8)}`, this.#url);
  }

  /** The cause may name internal addresses, so it goes to the log and not to the visitor. */
  #failure(error: unknown, to: string): Message {
    const retry = `<p>${link(signInUrl(this.#url, to), 'Try again')}.</p>`;
    console.log(`A sign-in failed: ${JSON.stringify(describe(error))}`);
    if (error instanceof oauth.AuthorizationResponseError && error.error === 'access_denied')
      return page(403, 'The sign-in was declined', retry);
    const advice = "<p>The provider could not be reached, or refused. The gate's log tells its operator why.</p>";
    return page(502, 'The sign-in failed', advice + retry);
  }
}

function noPreview(): Message {
  return page(404, 'There is no such preview', '<p>Open a preview by the link in its pull request.</p>');
}

/** An error with its causes. Of a provider's reply only the error's code is kept, as the rest may hold tokens. */
function describe(error: unknown): string {
  const { message, error: code, body, cause } = Object(error) as Record<string, unknown>;
  const parts = [message, code, (Object(body) as { error?: unknown }).error, cause && describe(cause)];
  return [...new Set(parts.filter((part) => part && typeof part === 'string'))].join(': ');
}

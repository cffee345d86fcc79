import { type HostAccess, type PreviewAccess, signInUrl } from '../../../shared/src/model/access.ts';
import { TOKEN_HEADER, TOKEN_PARAMETER } from '../../../shared/src/model/proxy.ts';
import type { Call } from '../call.ts';
import { errorReply, type Message } from '../message.ts';
import { Logins } from './callback.ts';
import { takeHeader, takeParameter } from './credentials.ts';
import { admitWebhook, allowPreflight, isPreflight, withoutContent } from './exemptions.ts';
import type { OwnHost } from './own-host.ts';
import { isPageLoad, link, page, redirect } from './page.ts';
import { Sessions } from './sessions.ts';

const NEEDS_TOKEN = `This preview needs its token. Add ?${TOKEN_PARAMETER}=TOKEN to the address, or send the header ${TOKEN_HEADER}.`;
const HOW_TO_GET_A_LINK =
  '<p>Ask someone who works on it for a link. They get one from <code>slipway token --link</code>, or in the portal.</p>';

/** The ways on to the application. */
export interface Onward {
  /** For a call that is let in. */
  forward(): Promise<Message>;
  /** For a preflight, which proves nothing about its sender. It gives nothing while the preview sleeps. */
  preflight(): Promise<Message> | undefined;
}

/** Decides who gets into one host of a preview. `own` is absent in a preview's own gate. */
export class Guard {
  readonly #host: HostAccess;
  /** The shared gate's origin, if visitors of this host can sign in there. */
  readonly #signsInAt: string | undefined;
  readonly #sessions: Sessions | undefined;
  readonly #logins: Logins | undefined;
  /** The preview's hosts, and the shared gate's own. */
  readonly #hostnames: Set<string>;

  constructor(preview: PreviewAccess, hostname: string, own?: OwnHost) {
    const { hosts, gateUrl } = preview;
    this.#host = hosts[hostname]!;
    this.#signsInAt = this.#host.isForTeam && (!own || own.signIn) ? gateUrl : undefined;
    // A preview's own gate doesn't hear of a change in who may sign in, so there a session runs to its end.
    const isTeamGrantCurrent = (grant: string): boolean => !own || grant === own.signIn?.grant;
    this.#sessions = this.#host.token ? new Sessions(preview, hostname, isTeamGrantCurrent) : undefined;
    this.#logins = gateUrl ? new Logins(preview, hostname, gateUrl) : undefined;
    this.#hostnames = new Set([...Object.keys(hosts), ...(gateUrl ? [new URL(gateUrl).hostname] : [])]);
  }

  async handle(call: Call, onward: Onward): Promise<Message> {
    const { request } = call;
    const sessions = this.#sessions;
    if (!sessions) {
      // A test sends the header to all of a preview's hosts.
      request.deleteHeader(TOKEN_HEADER);
      return this.#admit(call, onward);
    }

    const [inLink, inHeader, inCookie] = [takeParameter(call), takeHeader(request), sessions.cookie.take(request)];
    if (isPreflight(call)) return this.#answerPreflight(call, onward);
    const byLink = await sessions.check(inLink);
    const byCookie = this.#isFromTrustedPage(request) ? await sessions.check(inCookie) : undefined;
    if (!byLink && !byCookie && !(await sessions.check(inHeader)))
      return admitWebhook(call, this.#host.webhooks) ? onward.forward() : this.#refuse(call, inLink !== undefined);

    // A page must not load under an address with the token, where its scripts could read it.
    if (inLink !== undefined && call.method === 'GET' && !request.headers['sec-websocket-key'])
      return byLink ? sessions.begin(call, byLink, pathOf(call)) : redirect(pathOf(call));
    if (byCookie && isPageLoad(call) && sessions.isOutdated(byCookie))
      return sessions.begin(call, byCookie, pathOf(call));
    return this.#admit(call, onward);
  }

  #admit(call: Call, onward: Onward): Promise<Message> {
    const logins = this.#logins;
    if (!logins) return onward.forward();
    return (
      logins.beginForScript(call, (url) => this.#isOwn(url)) ?? onward.forward().then((reply) => logins.mark(reply))
    );
  }

  /** Previews are one site to a browser, so it sends this one's cookie with the calls of another's page too. */
  #isFromTrustedPage(request: Message): boolean {
    const origin = request.header('origin');
    if (!origin || this.#trusts(origin)) return true;
    const site = request.header('sec-fetch-site');
    // A page whose referrer policy is no-referrer posts its forms with the origin "null".
    return site === 'same-origin' || (!site && origin === 'null');
  }

  /** Whether pages of this origin may use a visitor's session here. */
  #trusts(origin: string): boolean {
    return this.#isOwn(origin) || Boolean(this.#host.corsOrigins?.includes(origin));
  }

  /** By name alone, since a forwarded port or a proxy in front changes the rest of an origin. */
  #isOwn(url: string): boolean {
    return this.#hostnames.has(URL.parse(url)?.hostname ?? '');
  }

  async #answerPreflight(call: Call, onward: Onward): Promise<Message> {
    const reply = await onward.preflight();
    if (reply) return withoutContent(reply);
    return this.#trusts(call.request.header('origin')) ? allowPreflight(call) : this.#refuse(call, false);
  }

  #refuse(call: Call, hadLink: boolean): Message {
    if (!isPageLoad(call)) {
      const refusal = errorReply(call.isGrpc, 401, NEEDS_TOKEN);
      refusal.setHeader('cache-control', 'no-store');
      return refusal;
    }
    const asked = new URL(this.#host.url).origin + pathOf(call);
    const signIn = this.#signsInAt && signInUrl(this.#signsInAt, asked);
    if (signIn && !hadLink) return redirect(signIn);
    const otherWay = signIn
      ? `<p>If you are on the team, ${link(signIn, 'sign in')}.</p>`
      : `<p>If you have its token, add <code>?${TOKEN_PARAMETER}=TOKEN</code> to the address.</p>`;
    const title = hadLink ? 'This link has expired, or is not for this preview' : 'This preview is private';
    return page(401, title, HOW_TO_GET_A_LINK + otherWay);
  }
}

/** A browser reads a location that starts with // as another host. */
function pathOf({ target }: Call): string {
  return target.replace(/^[/\\]*/, '/');
}

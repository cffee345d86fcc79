// One OAuth callback for all previews. On a login's way to the provider, its `state` is wrapped in a signed note of
// the host where it began. On the way back the note is unwrapped, and says which preview gets the answer.
import escapeHtml from 'escape-html';
import { decodeJwt } from 'jose';
import { CALLBACK_PATH, type PreviewAccess } from '../../../shared/src/model/access.ts';
import { nowInSeconds, signClaims, verifyClaims } from '../../../shared/src/routing/pass.ts';
import { readRequest } from '../body.ts';
import type { Call } from '../call.ts';
import type { Message } from '../message.ts';
import { page, redirect } from './page.ts';

const LOGIN_PARAMETER = 'slipway_login';
const LOGIN_SECONDS = 3600;
const AUDIENCE = 'login';

interface Login {
  host: string;
  /** The application's own, if it sent one. */
  state?: string;
}

export type FindPreview = (hostname: string) => PreviewAccess | undefined;

/** Marks the logins that begin at one host. */
export class Logins {
  readonly #key: string;
  readonly #hostname: string;
  readonly #callbackUrl: string;

  constructor({ key }: PreviewAccess, hostname: string, gateUrl: string) {
    this.#key = key;
    this.#hostname = hostname;
    this.#callbackUrl = gateUrl + CALLBACK_PATH;
  }

  /** Changes a reply that redirects to a provider and names the callback, and no other. */
  mark(reply: Message): Message | Promise<Message> {
    const url = reply.headers.location && this.#authorizationUrl(reply.header('location'));
    if (!url) return reply;
    return this.#wrapState(url).then((location) => {
      reply.headers.location = location;
      return reply;
    });
  }

  /** The gate can't see a script leave for the provider, so such a page goes by way of `?slipway_login=URL`. */
  beginForScript({ query, request }: Call, isOwn: (url: string) => boolean): Promise<Message> | undefined {
    if (!query.startsWith(`${LOGIN_PARAMETER}=`)) return undefined;
    const url = this.#authorizationUrl(new URLSearchParams(query).get(LOGIN_PARAMETER)!);
    // A link from elsewhere must not make this host redirect to an address of its choice.
    const isOwnPage = request.header('sec-fetch-site') === 'same-origin' || isOwn(request.header('referer'));
    if (url && isOwnPage) return this.#wrapState(url).then((location) => redirect(location));
    const rule = `<p><code>${LOGIN_PARAMETER}</code> takes an address whose <code>redirect_uri</code> is <code>${escapeHtml(this.#callbackUrl)}</code>, and only from this preview's own pages.</p>`;
    return Promise.resolve(page(400, 'This login cannot begin', rule));
  }

  #authorizationUrl(text: string): URL | undefined {
    const url = URL.parse(text);
    const isLogin = url?.searchParams.get('redirect_uri') === this.#callbackUrl && /^https?:$/.test(url.protocol);
    return isLogin ? url : undefined;
  }

  async #wrapState(url: URL): Promise<string> {
    const state = url.searchParams.get('state') ?? undefined;
    // A login may pass through several of the preview's hosts.
    if (state && (await verifyClaims(state, this.#key, AUDIENCE))) return url.href;
    const login: Login = { host: this.#hostname, state };
    url.searchParams.set('state', await signClaims(login, this.#key, AUDIENCE, nowInSeconds() + LOGIN_SECONDS));
    return url.href;
  }
}

/** Hands a provider's answer to the preview whose login it is. The address comes from that preview's plan alone. */
export async function returnLogin(call: Call, find: FindPreview): Promise<Message> {
  const isForm = call.method === 'POST';
  const answer = new URLSearchParams(isForm ? await formOf(call) : call.query);
  const wrapped = answer.get('state') ?? '';
  const preview = find(claimedHost(wrapped));
  const login = preview && (await verifyClaims<Login>(wrapped, preview.key, AUDIENCE));
  if (!login) {
    const advice = `<p>It began over an hour ago, or not at a preview, or its preview is gone. Go back to the preview and log in again.</p>
<p>For developers: a login that a script begins must go by way of <code>?${LOGIN_PARAMETER}=URL</code>.</p>`;
    return page(400, 'This login cannot be finished', advice);
  }
  if (login.state === undefined) answer.delete('state');
  else answer.set('state', login.state);
  const address = callbackOf(preview, login.host);
  return isForm ? postingPage(address, answer) : redirect(`${address}?${answer.toString()}`);
}

async function formOf(call: Call): Promise<string> {
  await readRequest(call).catch(() => {});
  return call.request.whole?.toString() ?? '';
}

/** Not yet to be believed: it only says whose key to check the signature with. */
function claimedHost(wrapped: string): string {
  try {
    return String(decodeJwt(wrapped).host);
  } catch {
    return '';
  }
}

function callbackOf({ hosts }: PreviewAccess, hostname: string): string {
  const began = hosts[hostname]!;
  const { url, callback = CALLBACK_PATH } = [began, ...Object.values(hosts)].find((host) => host.callback) ?? began;
  return new URL(url).origin + callback;
}

/** A redirected POST would still count as the provider's, and the browser would send no session with it. */
function postingPage(address: string, answer: URLSearchParams): Message {
  const fields = [...answer].map(
    ([name, value]) => `<input type="hidden" name="${escapeHtml(name)}" value="${escapeHtml(value)}">`,
  );
  const form = `<form method="post" action="${escapeHtml(address)}">${fields.join('')}<button>Continue</button></form>`;
  const script = '<script>HTMLFormElement.prototype.submit.call(document.forms[0])</script>';
  return page(200, 'Returning to the preview', form + script);
}

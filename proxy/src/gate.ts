import { createHash, timingSafeEqual } from 'node:crypto';
import { parse, serialize } from 'cookie';
import type { Call } from './call.ts';
import { type GateConfig, TOKEN_HEADER, TOKEN_PARAMETER } from '../../shared/src/model/proxy.ts';
import { errorReply, Message } from './message.ts';
import type { Handler } from './relay.ts';

const COOKIE_SECONDS = 30 * 86_400;
const REFUSAL = `This preview needs its token. Add ?${TOKEN_PARAMETER}=TOKEN to the address, or send the header ${TOKEN_HEADER}.`;

/** Digests have one length, so comparing them takes the same time for any guess. */
function digestOf(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

/** Lets through the calls that show the token, and takes it out of them. */
export function requireToken({ token, secure }: GateConfig, next: Handler): Handler {
  const expected = digestOf(token);
  const isToken = (text: string | undefined): boolean => timingSafeEqual(digestOf(text ?? ''), expected);
  // The prefix keeps a preview on a sibling host from setting this one's cookie.
  const name = `${secure ? '__Host-' : ''}${TOKEN_PARAMETER}`;
  const cookie = serialize(name, token, { path: '/', httpOnly: true, sameSite: 'lax', secure, maxAge: COOKIE_SECONDS });

  return async (call, send) => {
    const inLink = takeParameter(call);
    const shown = [inLink, takeHeader(call.request), takeCookie(call.request, name)];
    const [byLink, ...others] = shown.map(isToken);
    if (!byLink && !others.includes(true)) {
      const refusal = errorReply(call.isGrpc, 401, REFUSAL);
      refusal.setHeader('cache-control', 'no-store');
      return refusal;
    }
    // A page must not load under an address with the token, where its scripts could read it.
    if (inLink === undefined || call.method !== 'GET' || call.request.headers['sec-websocket-key'])
      return next(call, send);
    return new Message(303, {
      // A browser reads a location that starts with // as another host.
      location: call.target.replace(/^[/\\]*/, '/'),
      'cache-control': 'no-store',
      'content-length': '0',
      ...(byLink && { 'set-cookie': cookie }),
    });
  };
}

/** The rest of the query stays as it was written. */
function takeParameter(call: Call): string | undefined {
  const pairs = call.query.split('&');
  const kept = pairs.filter((pair) => !new URLSearchParams(pair).has(TOKEN_PARAMETER));
  if (kept.length === pairs.length) return undefined;
  const value = new URLSearchParams(call.query).get(TOKEN_PARAMETER)!;
  call.target = kept.length ? `${call.path}?${kept.join('&')}` : call.path;
  return value;
}

function takeHeader(request: Message): string {
  const value = request.header(TOKEN_HEADER);
  // Routers copy the address into headers of their own.
  for (const name of Object.keys(request.headers))
    if (name === TOKEN_HEADER || (name !== 'cookie' && request.header(name).includes(`${TOKEN_PARAMETER}=`)))
      request.deleteHeader(name);
  return value;
}

function takeCookie(request: Message, name: string): string | undefined {
  const all = request.header('cookie');
  const kept = all.split(/;\s*/).filter((pair) => pair && parse(pair)[name] === undefined);
  if (kept.length) request.headers.cookie = kept.join('; ');
  else request.deleteHeader('cookie');
  return parse(all)[name];
}

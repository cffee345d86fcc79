import { parse, serialize } from 'cookie';
import { nowInSeconds } from '../../../shared/src/routing/pass.ts';
import type { Message } from '../message.ts';

/** One of the gate's cookies. It is for one host: on the parent domain it would reach every pull request's code. */
export class HostCookie {
  readonly #name: string;
  readonly #secure: boolean;

  constructor(name: string, url: string) {
    this.#secure = url.startsWith('https:');
    // The prefix keeps a preview on a sibling host from setting this one's cookie.
    this.#name = `${this.#secure ? '__Host-' : ''}${name}`;
  }

  /** The value of a Set-Cookie header. */
  set(value: string, expiresAt: number): string {
    const maxAge = Math.max(0, expiresAt - nowInSeconds());
    return serialize(this.#name, value, { path: '/', httpOnly: true, sameSite: 'lax', secure: this.#secure, maxAge });
  }

  /** Removes it from a request, and leaves the other cookies as they were written. */
  take(request: Message): string | undefined {
    const all = request.header('cookie');
    if (!all.includes(this.#name)) return undefined;
    const kept = all.split(/;\s*/).filter((pair) => pair && parse(pair)[this.#name] === undefined);
    if (kept.length) request.headers.cookie = kept.join('; ');
    else request.deleteHeader('cookie');
    return parse(all)[this.#name];
  }
}

import escapeHtml from 'escape-html';
import type { Call } from '../call.ts';
import { type Headers, Message } from '../message.ts';

const STYLE = `:root{color-scheme:light dark;font:16px/1.5 system-ui,sans-serif}
main{max-width:34rem;margin:18vh auto 0;padding:0 1.5rem;overflow-wrap:anywhere}
h1{font-size:1.5rem;line-height:1.25}code{font-size:.9em;display:inline-block}`;

/** Whether a browser is loading the reply as a page, and so can be redirected or shown one. */
export function isPageLoad({ method, request }: Call): boolean {
  return method === 'GET' && request.header('accept').includes('text/html') && !request.headers['sec-websocket-key'];
}

/** One of the gate's own pages. `title` is text, and `html` is markup. */
export function page(status: number, title: string, html: string, headers: Headers = {}): Message {
  const body = Buffer.from(`<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<title>${escapeHtml(title)}</title><link rel="icon" href="data:,"><style>${STYLE}</style>
<main><h1>${escapeHtml(title)}</h1>${html}</main></html>
`);
  const own = {
    'content-type': 'text/html; charset=utf-8',
    'content-length': String(body.length),
    'cache-control': 'no-store',
    'content-security-policy': "frame-ancestors 'none'",
    // The page's address may hold a pass or a code.
    'referrer-policy': 'strict-origin',
  };
  return new Message(status, { ...own, ...headers }, body);
}

export function link(url: string, text: string): string {
  return `<a href="${escapeHtml(url)}">${escapeHtml(text)}</a>`;
}

export function redirect(location: string, headers: Headers = {}): Message {
  return new Message(303, { location, 'cache-control': 'no-store', 'content-length': '0', ...headers });
}

/** A redirect by script. `suffix` is an expression, whose value is added to `url` in the browser. */
export function redirectingPage(url: string, suffix: string, headers?: Headers): Message {
  const script = `<script>location.replace(document.links[0].href + ${suffix})</script>`;
  return page(200, 'Opening the preview', `<p>${link(url, 'Continue')}</p>${script}`, headers);
}

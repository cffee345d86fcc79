import escapeHtml from 'escape-html';
import { isPageLoad, page } from '../access/page.ts';
import type { Call } from '../call.ts';
import { errorReply, Message } from '../message.ts';
import type { Preview } from './preview.ts';
import { type EngineProgress, progressOf } from './progress.ts';

/** The waking page asks its own address with this header, as no other path need be routed. */
export const PROGRESS_HEADER = 'x-slipway-progress';

const RETRY = { 'retry-after': '5', 'cache-control': 'no-store' };

const STYLE = `<style>ul{list-style:none;padding:0}li{margin:.4rem 0}
li::before{content:"";display:inline-block;box-sizing:border-box;width:.9em;height:.9em;margin:0 .7em -.1em 0;border:2px solid #8888;border-radius:50%}
.ready::before{border-color:#2a9d55;background:#2a9d55}.failed::before{border-color:#d94141;background:#d94141}
.starting::before{border-top-color:#3b82f6;animation:turn .5s linear infinite}.waiting{opacity:.65}
@keyframes turn{to{rotate:1turn}}@media(prefers-reduced-motion){.starting::before{animation:none}}</style>`;

/** Reloading keeps the whole address, with its fragment. A refusal reloads too, which leads to the sign-in. */
const SCRIPT = `<script>let shown;(async function look() {
  const reply = await fetch(location.href, { headers: { '${PROGRESS_HEADER}': '1' }, cache: 'no-store' }).catch(() => {});
  if (reply?.status === 200 && reply.headers.has('${PROGRESS_HEADER}')) {
    const { title, html } = await reply.json();
    document.title = document.querySelector('h1').textContent = title;
    if (html !== shown) document.getElementById('progress').innerHTML = shown = html;
  } else if (reply?.status < 500) return location.reload();
  setTimeout(look, performance.now() < 60000 ? 300 : 3000);
})()</script><noscript><meta http-equiv="refresh" content="3"></noscript>`;

/** The same for a preview that is gone and a host that never was one. */
export function gone(call: Call): Message {
  const [title, why] = [
    'There is no preview here',
    'It has expired or was taken down, or the address is wrong. Its pull request has the current link.',
  ];
  return isPageLoad(call) ? page(404, title, `<p>${why}</p>`) : errorReply(call.isGrpc, 404, `${title}. ${why}`);
}

/** For a browser. It shows each engine's progress, and goes on to the address that was asked for. */
export function wakingPage(preview: Preview): Message {
  const { title, html } = describe(preview);
  return page(503, title, `${STYLE}<div id="progress" aria-live="polite">${html}</div>${SCRIPT}`, RETRY);
}

export function progressReply(preview: Preview): Message {
  const body = Buffer.from(JSON.stringify(describe(preview)));
  const headers = { 'content-type': 'application/json', 'content-length': String(body.length), ...RETRY };
  return new Message(200, { ...headers, [PROGRESS_HEADER]: '1' }, body);
}

/** For any other client. */
export function unavailable(call: Call, text: string): Message {
  const reply = errorReply(call.isGrpc, 503, text);
  Object.assign(reply.headers, RETRY);
  return reply;
}

/** Why a preview can't answer, in a few sentences. */
export function causeOf(preview: Preview): string {
  const progress = progressOf(preview);
  const { title, advice } = headlineOf(preview, progress);
  const unready = preview.state === 'stopped' ? [] : progress.filter(({ state }) => state !== 'ready');
  return [`${title}.`, ...unready.map(({ summary }) => summary), advice].filter(Boolean).join(' ');
}

function describe(preview: Preview): { title: string; html: string } {
  const progress = progressOf(preview);
  const { title, advice = 'This page goes on by itself.', isAsleep } = headlineOf(preview, progress);
  const rows = progress.map(({ state, summary }) => `<li class="${state}">${escapeHtml(summary)}</li>`);
  const text = escapeHtml(advice).replace(/`(.+?)`/g, '<code>$1</code>');
  return { title, html: `${isAsleep ? '' : `<ul>${rows.join('')}</ul>`}<p>${text}</p>` };
}

function headlineOf(
  { state, isDormant, isWanted }: Preview,
  progress: EngineProgress[],
): { title: string; advice?: string; isAsleep?: boolean } {
  const asleep = { title: 'This preview is asleep', isAsleep: true };
  if (state === 'stopped') return { ...asleep, advice: 'A request cannot wake it. A push does, and `slipway wake`.' };
  if (isDormant && state !== 'waking' && !isWanted) return { ...asleep, advice: 'Reload this page to wake it.' };
  if (progress.some((engine) => engine.state === 'failed'))
    return { title: 'This preview cannot start', advice: '`slipway logs` and the portal show what it wrote.' };
  if (state === 'deploying') return { title: 'This preview is being deployed' };
  return { title: isDormant ? 'Waking this preview' : 'This preview is not ready' };
}

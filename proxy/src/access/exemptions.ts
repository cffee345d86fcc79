// The calls that pass a gate without a credential.
import { Readable } from 'node:stream';
import type { Call } from '../call.ts';
import { Message } from '../message.ts';

/** No dot segment, escape or parameter, by which a server could read the path as one outside the webhook's. */
const PLAIN_PATH = /^(\/[\w~:@=+,-][\w~:@=+,.-]*)+\/?$/;
/** Some frameworks take the path from these. */
const PATH_HEADERS = ['x-original-url', 'x-rewrite-url'];

/** Whether the call is for one of these paths. If so, it is left with no way to name another. */
export function admitWebhook(call: Call, paths: string[] = []): boolean {
  if (!paths.some((prefix) => call.matches({ prefix })) || !PLAIN_PATH.test(call.path)) return false;
  for (const name of PATH_HEADERS) call.request.deleteHeader(name);
  return true;
}

/** A browser sends no cookie with one. */
export function isPreflight({ method, request: { headers, body } }: Call): boolean {
  return method === 'OPTIONS' && Boolean(headers.origin && headers['access-control-request-method']) && !body;
}

/** An application that ignores the method would otherwise hand its pages to whoever asks with OPTIONS. */
export function withoutContent({ status, headers, body }: Message): Message {
  if (body instanceof Readable) body.on('error', () => {}).destroy();
  const kept = Object.entries(headers).filter(([name]) => !/^(content-|set-cookie$|location$|trailer$)/.test(name));
  return new Message(status, { ...Object.fromEntries(kept), ...(status !== 204 && { 'content-length': '0' }) });
}

/** For a sleeping preview, which a preflight must not wake. The call that follows is checked, and wakes it. */
export function allowPreflight({ request }: Call): Message {
  return new Message(204, {
    'access-control-allow-origin': request.header('origin'),
    'access-control-allow-credentials': 'true',
    'access-control-allow-methods': request.header('access-control-request-method'),
    'access-control-allow-headers': request.header('access-control-request-headers'),
    'access-control-max-age': '0',
  });
}

import http from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import pRetry from 'p-retry';
import { proxyFor } from '../../kube/http-proxy.ts';
import { proxyAgent } from '../../kube/proxy-agent.ts';
import { RegistryError } from './errors.ts';

/** A firewall that drops packets must not hold up a deploy that can do without the registry. */
const CONNECT_TIMEOUT = 4000;
const SILENCE_TIMEOUT = 20_000;
const MAX_REDIRECTS = 5;
/** The most that the distribution specification has clients accept of a manifest. */
const MAX_DOCUMENT_BYTES = 4 * 1024 * 1024;

export interface HttpRequest {
  method?: string;
  headers?: Record<string, string>;
  /** A function, so that the request can be sent again. */
  body?: Buffer | (() => Readable);
  signal?: AbortSignal;
}

export type HttpResponse = http.IncomingMessage & { statusCode: number };

const agents = new Map<string, http.Agent>();

/** Sends a request, follows redirects, and tries again after a dropped connection or a server's error. */
export async function send(url: URL, request: HttpRequest, redirects = 0): Promise<HttpResponse> {
  const response = await pRetry(
    async () => {
      const reply = await sendOnce(url, request);
      if (reply.statusCode < 500) return reply;
      throw await refusalOf(reply, url.host);
    },
    { retries: 2, minTimeout: 100, factor: 4, signal: request.signal, shouldRetry: ({ error }) => isPassing(error) },
  );
  const { location } = response.headers;
  if (!location || ![301, 302, 303, 307, 308].includes(response.statusCode)) return response;
  response.resume();
  if (redirects === MAX_REDIRECTS) throw new RegistryError(`${url.host} redirects more than ${MAX_REDIRECTS} times.`);
  return send(...redirected(url, location, request), redirects + 1);
}

/** The request for another address. Blobs often lie with a storage service, which must not get the credential. */
export function redirected(url: URL, location: string, request: HttpRequest): [URL, HttpRequest] {
  const next = new URL(location, url);
  const headers = { ...request.headers };
  if (next.origin !== url.origin) delete headers.authorization;
  return [next, { ...request, headers }];
}

function isPassing(error: Error): boolean {
  const { code, status = 0 } = error as { code?: string; status?: number };
  return code === 'ECONNRESET' || code === 'EPIPE' || status >= 500;
}

function sendOnce(url: URL, { method = 'GET', headers, body, signal }: HttpRequest): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    const options = { method, headers: { 'user-agent': 'slipway', ...headers }, agent: agentFor(url), signal };
    const request = (url.protocol === 'http:' ? http : https).request(url, options);
    const giveUp = (): void => {
      const error = new RegistryError(`${url.host} does not answer.`);
      reject(error);
      request.destroy(error);
    };
    const connecting = setTimeout(giveUp, CONNECT_TIMEOUT);
    const onSocket = (socket: Socket): void => {
      if (socket.connecting) socket.once('connect', () => clearTimeout(connecting));
      else clearTimeout(connecting);
    };
    request.on('socket', onSocket).on('close', () => clearTimeout(connecting));
    request.setTimeout(body ? 6 * SILENCE_TIMEOUT : SILENCE_TIMEOUT, giveUp);
    request.on('response', (response) => resolve(response as HttpResponse)).on('error', reject);
    if (typeof body !== 'function') request.end(body);
    else
      body()
        .on('error', (error) => request.destroy(error))
        .pipe(request);
  });
}

function agentFor(url: URL): http.Agent {
  const { protocol } = url;
  const proxy = proxyFor(url);
  const key = `${protocol} ${proxy}`;
  if (!agents.has(key)) {
    const isPlain = protocol === 'http:';
    const agent = proxy
      ? proxyAgent(isPlain ? 'http:' : 'https:', { proxy, keepAlive: true, timeout: SILENCE_TIMEOUT })
      : new (isPlain ? http : https).Agent({ keepAlive: true });
    agents.set(key, agent);
  }
  return agents.get(key)!;
}

export async function readBody(response: HttpResponse, limit = MAX_DOCUMENT_BYTES): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > limit) throw new RegistryError(`A registry's reply is larger than the limit of ${limit >> 20} MiB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** The error for a reply that is no success, with the registry's own words if it gave any. */
export async function refusalOf(response: HttpResponse, host: string): Promise<RegistryError> {
  const said = await readBody(response)
    .then((body) => (JSON.parse(body.toString()) as { errors: { message: string }[] }).errors[0]!.message)
    .catch(() => response.statusMessage);
  const words = String(said)
    .replace(/\p{C}+/gu, ' ')
    .slice(0, 200)
    .replace(/\.$/, '');
  return new RegistryError(`${host} answered ${response.statusCode}: ${words}.`, response.statusCode);
}

import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import * as http2 from 'node:http2';
import type { AddressInfo, Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough, pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as tls from 'node:tls';
import { paths } from '../cluster/layout.ts';
import { addresses } from './cluster.ts';

/** A request that reached the proxy. */
export interface Seen {
  /** From 0, in order of arrival. */
  index: number;
  method: string;
  /** Without the query. */
  path: string;
  query: URLSearchParams;
  body: string;
  authorization?: string;
  isWatch: boolean;
  /** One more than the deepest request that had been answered when this one came. */
  depth: number;
  /** Which connection carried it, from 0. */
  connection: number;
  status?: number;
  /** By `performance.now()`. */
  cameAt: number;
  answeredAt?: number;
}

export type Fault =
  /** Answers in the API server's place, with a Status unless `body` is given. */
  | { status: number; retryAfter?: number; body?: string | object }
  /** Breaks the connection before the request gets through. */
  | 'reset'
  /** Lets the request take effect, then breaks the connection in place of the reply. */
  | 'lose-reply'
  /** Asks the client to move to a new connection, as an API server does that is stopping or shedding load. */
  | 'go-away'
  /** Sends the reply's headers, and then nothing. */
  | 'stall'
  /** Lets the request take effect, and calls this before the reply is passed on. */
  | { after(): unknown };

export interface Proxy {
  url: string;
  /** The path of a copy of the given kubeconfig that leads here. */
  kubeconfig: string;
  requests: Seen[];
  /** Milliseconds added to each round trip, and half of them to each event of a watch. */
  delay: number;
  /** Decides each request's fate. To hold a request back, return a promise. */
  intercept?(request: Seen): Fault | undefined | void | Promise<Fault | undefined | void>;
  /** The longest chain of requests that each came after the one before was answered. Pass a filter to leave some out. */
  roundTrips(counts?: (request: Seen) => boolean): number;
  /** Forgets the requests so far. */
  clear(): void;
  /** Breaks every open connection. */
  cut(): void;
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

type Request = http2.Http2ServerRequest;
type Response = http2.Http2ServerResponse;

const HOP_BY_HOP = ['host', 'connection', 'keep-alive', 'transfer-encoding', ':authority', ':scheme'];

/** Stands before the local API server on loopback, with its certificate, and speaks HTTP/2 and HTTP/1.1 as it does. */
export async function startProxy(
  options: { kubeconfig: string } & Partial<Pick<Proxy, 'delay' | 'intercept'>>,
): Promise<Proxy> {
  const [cert, key] = ['api.crt', 'api.key'].map((name) => readFileSync(join(paths.state, name)));
  const server = http2.createSecureServer({ cert, key, allowHTTP1: true, settings: { maxConcurrentStreams: 1000 } });
  const sockets = new Map<number | undefined, { socket: Socket; index: number }>();
  /** For each request, those that had been answered when it came. */
  let earlier = new Map<Seen, number>();
  let answered: Seen[] = [];
  let connections = 0;
  let upstream: http2.ClientHttp2Session | undefined;

  const forward = async (
    request: Request,
    body: Buffer,
  ): Promise<[http2.ClientHttp2Stream, http2.IncomingHttpHeaders]> => {
    if (!upstream || upstream.closed || upstream.destroyed) {
      upstream = http2.connect(addresses.apiServer, { ca: cert }).on('error', () => {});
    }
    const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => !HOP_BY_HOP.includes(name)));
    const stream = upstream.request(
      { ...headers, ':method': request.method, ':path': request.url },
      { endStream: false },
    );
    stream.on('error', () => {}).end(body);
    const [reply] = await once(stream, 'response');
    return [stream, reply];
  };

  const serve = async (request: Request, response: Response): Promise<void> => {
    const from = sockets.get(request.socket.remotePort);
    const { pathname, searchParams } = new URL(request.url, proxy.url);
    const seen: Seen = {
      index: proxy.requests.length,
      method: request.method,
      path: pathname,
      query: searchParams,
      body: '',
      authorization: request.headers.authorization,
      isWatch: searchParams.has('watch'),
      depth: 1 + Math.max(0, ...answered.map(({ depth }) => depth)),
      connection: from?.index ?? -1,
      cameAt: performance.now(),
    };
    proxy.requests.push(seen);
    earlier.set(seen, answered.length);
    let isClosed = false;
    response.on('close', () => (isClosed = true));
    const body = await buffer(request);
    seen.body = body.toString();
    const [fault] = await Promise.all([proxy.intercept?.(seen), proxy.delay && sleep(proxy.delay / 2)]);
    const answer = async (status: number, headers: http2.OutgoingHttpHeaders): Promise<void> => {
      if (proxy.delay) await sleep(proxy.delay / 2);
      Object.assign(seen, { status, answeredAt: performance.now() });
      if (earlier.has(seen)) answered.push(seen);
      response.writeHead(status, headers);
    };

    if (fault === 'go-away') request.stream?.session?.close();
    if (fault === 'reset') return void from?.socket.resetAndDestroy();
    if (fault === 'stall') return answer(200, { 'content-type': 'application/json' });
    if (typeof fault === 'object' && 'status' in fault) {
      const { status, retryAfter, body = { kind: 'Status', code: status, message: `injected ${status}` } } = fault;
      await answer(status, { 'content-type': 'application/json', ...(retryAfter && { 'retry-after': retryAfter }) });
      return void response.end(typeof body === 'string' ? body : JSON.stringify(body));
    }
    const [stream, { ':status': status, ...headers }] = await forward(request, body);
    // A stream that closes while nobody reads it loses its data.
    const replyBody = pipeline(stream, new PassThrough(), () => {});
    if (fault === 'lose-reply') from?.socket.resetAndDestroy();
    else if (typeof fault === 'object') await fault.after();
    if (isClosed || fault === 'lose-reply') return stream.close();
    response.on('close', () => stream.close());
    await answer(Number(status), Object.fromEntries(Object.entries(headers)));
    let passing: Promise<unknown> = Promise.resolve();
    for await (const chunk of replyBody) {
      const due = seen.isWatch && proxy.delay ? sleep(proxy.delay / 2) : undefined;
      passing = Promise.all([passing, due]).then(() => isClosed || response.write(chunk as Buffer));
    }
    await passing;
    response.end();
  };

  server.on('connection', (socket: Socket) => {
    const port = socket.remotePort;
    sockets.set(port, { socket: socket.setNoDelay(), index: connections++ });
    socket.on('error', () => {}).on('close', () => sockets.delete(port));
  });
  server.on('request', (request, response) => serve(request, response).catch(() => response.destroy(new Error('cut'))));
  server.on('upgrade', (request: IncomingMessage, socket: Socket, head: Buffer) => {
    // The handshake is one round trip, and what is said over the socket at least another.
    socket.on('error', () => {});
    setTimeout(() => tunnel(request, socket, head, cert!), 2 * proxy.delay);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const folder = mkdtempSync(join(tmpdir(), 'slipway-proxy-'));
  const proxy: Proxy = {
    url,
    kubeconfig: join(folder, 'kubeconfig'),
    requests: [],
    delay: options.delay ?? 0,
    intercept: options.intercept,
    roundTrips(counts = () => true) {
      const depths = new Map<Seen, number>();
      for (const seen of proxy.requests.filter(counts)) {
        const before = answered.slice(0, earlier.get(seen)).map((other) => depths.get(other) ?? 0);
        depths.set(seen, 1 + Math.max(0, ...before));
      }
      return Math.max(0, ...depths.values());
    },
    clear() {
      [proxy.requests, answered, earlier, connections] = [[], [], new Map(), 0];
    },
    cut: () => sockets.forEach(({ socket }) => socket.resetAndDestroy()),
    async close() {
      server.close();
      proxy.cut();
      upstream?.destroy();
      rmSync(folder, { recursive: true, force: true });
    },
    [Symbol.asyncDispose]: () => proxy.close(),
  };
  const text = readFileSync(options.kubeconfig, 'utf8');
  if (!text.includes(addresses.apiServer)) throw new Error(`${options.kubeconfig} does not lead to the local cluster.`);
  writeFileSync(proxy.kubeconfig, text.replaceAll(addresses.apiServer, url), { mode: 0o600 });
  return proxy;
}

/** WebSockets, for exec and port-forward, pass through untouched and uncounted. */
function tunnel(request: IncomingMessage, client: Socket, head: Buffer, ca: Buffer): void {
  const { hostname, port } = new URL(addresses.apiServer);
  const server = tls.connect({ host: hostname, port: Number(port), ca });
  const headers = Object.entries(request.headersDistinct).flatMap(([name, all]) =>
    all!.map((one) => `${name}: ${one}`),
  );
  server.write([`${request.method} ${request.url} HTTP/1.1`, ...headers, '', ''].join('\r\n'));
  server.write(head);
  server.on('error', () => {}).on('close', () => client.destroy());
  client.on('error', () => {}).on('close', () => server.destroy());
  client.pipe(server).pipe(client);
}

import { once } from 'node:events';
import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import http2, { type ClientHttp2Session } from 'node:http2';
import https, { type RequestOptions } from 'node:https';
import { isIP } from 'node:net';
import { PassThrough, type Readable } from 'node:stream';
import tls from 'node:tls';
import { urlToHttpOptions } from 'node:url';

export interface Exchange {
  method: string;
  path: string;
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
  /** A watch or a log, which keeps its place on a connection. */
  isLasting: boolean;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  /** Errors if it is cut short. */
  body: Readable;
}

interface Connection {
  opening: Promise<ClientHttp2Session | undefined>;
  lasting: number;
}

const CONNECT_TIMEOUT = 10_000;
/** An API server takes 100 streams at once on a connection, and the other requests need room. */
const MAX_LASTING = 50;
/** With HTTP/2's default of 64 KB, a long list would take a round trip for each such piece. */
const WINDOW = 4 * 2 ** 20;

/**
 * The connections to one API server: HTTP/2, so that any number of requests share one handshake, or HTTP/1.1 through
 * the kubeconfig's agent where a proxy is in the way. This is Node's own client: on GOAWAY, which an API server sends
 * with every 401 and when it shuts down, undici drops the replies in flight and can crash the process.
 */
export class Connections {
  readonly #server: URL;
  readonly #options: RequestOptions;
  readonly #usable = new Set<Connection>();
  readonly #sockets = new Set<tls.TLSSocket>();
  #isHttp1: boolean;

  constructor(server: URL, options: RequestOptions, isProxied: boolean) {
    this.#server = server;
    this.#options = options;
    this.#isHttp1 = isProxied || server.protocol === 'http:';
    Object.assign(options.agent as http.Agent, { keepAlive: true });
  }

  /** Starts the handshakes ahead of the first request. */
  open(): void {
    if (!this.#isHttp1 && !this.#usable.size) this.#connect();
  }

  async send(exchange: Exchange): Promise<Reply> {
    if (this.#isHttp1) return this.#sendHttp1(exchange);
    const connection = [...this.#usable].find(({ lasting }) => lasting < MAX_LASTING) ?? this.#connect();
    connection.lasting += Number(exchange.isLasting);
    const session = await connection.opening;
    if (!session) return this.#sendHttp1(exchange);
    return sendHttp2(session, exchange, () => (connection.lasting -= Number(exchange.isLasting)));
  }

  /** Later requests get new connections. Those under way finish on the old ones. */
  retire(): void {
    for (const { opening } of this.#usable) opening.then((session) => session?.close()).catch(() => {});
    this.#usable.clear();
  }

  destroy(): void {
    for (const socket of this.#sockets) socket.destroy(new Error('The connection was closed.'));
    (this.#options.agent as http.Agent).destroy();
  }

  #connect(): Connection {
    const forget = (): void => void this.#usable.delete(connection);
    const connection = { opening: this.#open(forget), lasting: 0 };
    connection.opening.catch(forget);
    this.#usable.add(connection);
    return connection;
  }

  async #open(onEnd: () => void): Promise<ClientHttp2Session | undefined> {
    const { hostname, port } = urlToHttpOptions(this.#server);
    const {
      ca,
      cert,
      key,
      rejectUnauthorized = true,
      servername = isIP(hostname!) ? undefined : hostname!,
    } = this.#options;
    const socket = tls.connect({
      host: hostname!,
      port: Number(port ?? 443),
      ca,
      cert,
      key,
      rejectUnauthorized,
      servername,
      ALPNProtocols: ['h2', 'http/1.1'],
    });
    this.#sockets.add(socket.setNoDelay().on('close', () => this.#sockets.delete(socket)));
    const timer = setTimeout(() => socket.destroy(new Error('The connection timed out.')), CONNECT_TIMEOUT);
    await once(socket, 'secureConnect').finally(() => clearTimeout(timer));
    this.#isHttp1 = socket.alpnProtocol !== 'h2';
    if (this.#isHttp1) return void socket.destroy();
    const options = { createConnection: () => socket, settings: { initialWindowSize: WINDOW }, maxSessionMemory: 256 };
    const session = http2.connect(
      this.#server,
      options,
      () => session.destroyed || session.setLocalWindowSize(4 * WINDOW),
    );
    return session.on('goaway', onEnd).on('close', onEnd).on('error', onEnd);
  }

  #sendHttp1({ method, path, headers, body, signal }: Exchange): Promise<Reply> {
    const { agent, servername } = this.#options;
    const options = {
      agent,
      servername,
      method,
      path,
      signal,
      headers: { ...headers, 'content-length': Buffer.byteLength(body ?? '') },
    };
    return new Promise((resolve, reject) => {
      const onReply = (reply: IncomingMessage): void =>
        resolve({ status: reply.statusCode!, headers: reply.headers, body: reply });
      (this.#server.protocol === 'http:' ? http : https)
        .request(this.#server, options, onReply)
        .on('error', reject)
        .end(body);
    });
  }
}

function sendHttp2(
  session: ClientHttp2Session,
  { method, path, headers, body, signal }: Exchange,
  onClose: () => void,
): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const stream = session.request(
      { ...headers, ':method': method, ':path': path },
      { endStream: body === undefined, signal },
    );
    const received = new PassThrough()
      .on('error', () => {})
      .on('close', () => stream.close(http2.constants.NGHTTP2_CANCEL));
    let isAnswered = false;
    const fail = (error: Error = new Error('The connection broke.')): void => {
      received.destroy(error);
      reject(error);
    };
    // Node ends a stream whose connection broke as if it were whole, and tells only by its reset code.
    const finish = (): void => (isAnswered && !stream.rstCode ? void received.end() : fail());
    stream.on('response', (reply) => {
      isAnswered = true;
      resolve({ status: reply[':status']!, headers: reply, body: received });
    });
    stream.on('error', fail).on('end', finish);
    stream.on('close', () => (stream.readableEnded || fail(), onClose()));
    stream.pipe(received, { end: false });
    if (body !== undefined) stream.end(body);
  });
}

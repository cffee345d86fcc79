import { type ClientHttp2Session, type ClientHttp2Stream, connect as connectHttp2, constants } from 'node:http2';
import { PassThrough, Readable } from 'node:stream';
import { takeBufferedBody } from './buffered-body.ts';
import type { Call } from './call.ts';
import type { Connect } from './connect.ts';
import { endToEnd, http2Head, Message } from './message.ts';
import { pipeBody } from './pipe.ts';
import { unreachable } from './upstream-http1.ts';

/** One connection in clear text to a server, opened again when it ends. */
export class Http2Connection {
  readonly #origin: string;
  readonly #connect: Connect;
  #session: ClientHttp2Session | undefined;
  #opening: Promise<ClientHttp2Session> | undefined;
  #starting = 0;
  #isClosing = false;

  constructor(origin: string, connect: Connect) {
    this.#origin = origin;
    this.#connect = connect;
  }

  async send(call: Call): Promise<Message> {
    this.#starting++;
    try {
      const known = this.#session;
      const session = known && !known.closed && !known.destroyed ? known : await (this.#opening ??= this.#open());
      if (call.isCancelled) throw new Error('The client left.');
      return await replyOf(start(session, call));
    } catch (error) {
      return unreachable(call, error as Error);
    } finally {
      this.#starting--;
      if (this.#isClosing) this.close();
    }
  }

  /** Ends the connection once its calls are over. Node would refuse a call that it has yet to send, so that waits. */
  close(): void {
    this.#isClosing = true;
    if (!this.#starting) this.#session?.close();
  }

  async #open(): Promise<ClientHttp2Session> {
    const socket = await this.#connect().finally(() => (this.#opening = undefined));
    // Each of its streams reports the error.
    return (this.#session = connectHttp2(this.#origin, { createConnection: () => socket }).on('error', () => {}));
  }
}

function start(session: ClientHttp2Session, call: Call): ClientHttp2Stream {
  const { body, headers } = call.request;
  const head = http2Head([':method', call.method, ':path', call.target, ':authority', headers.host], headers, 'host');
  if (!(body instanceof Readable)) {
    const stream = session.request(head, { endStream: !body });
    call.onCancel = () => stream.close(constants.NGHTTP2_CANCEL);
    return body ? stream.end(body) : stream;
  }
  // Closing the stream would first end its body, and the server would take half a request for a whole one.
  const cancelling = new AbortController();
  const stream = session.request(head, { endStream: false, signal: cancelling.signal });
  pipeBody(body, stream, (call.onCancel = () => cancelling.abort()));
  return stream;
}

function replyOf(stream: ClientHttp2Stream): Promise<Message> {
  return new Promise((resolve, reject) => {
    const closed = (): void => reject(new Error('the stream was closed'));
    stream.on('error', reject).on('close', closed);
    stream.on('response', (headers, flags) => {
      stream.off('close', closed);
      const reply = new Message(headers[':status']!, endToEnd(headers));
      stream.on('trailers', (trailers) => (reply.trailers = endToEnd(trailers)));
      takeBufferedBody(stream, (whole) => {
        if (whole ? wasReset(stream, reply) : stream.destroyed) return closed();
        if (!(flags & constants.NGHTTP2_FLAG_END_STREAM)) reply.body = whole ?? bodyOf(stream, reply);
        resolve(reply);
      });
    });
  });
}

/** Node ends a stream that was reset as it ends a whole one, so only its code tells them apart. */
function wasReset(stream: ClientHttp2Stream, reply: Message): boolean {
  return Boolean(stream.rstCode) && !reply.trailers && !reply.headers['grpc-status'];
}

function bodyOf(stream: ClientHttp2Stream, reply: Message): Readable {
  const body = new PassThrough().on('error', () => {});
  const breakOff = (): void => void (body.writableEnded || body.destroy(new Error('The stream was reset.')));
  stream.on('end', () => (wasReset(stream, reply) ? breakOff() : body.end())).on('close', breakOff);
  body.on('close', () => stream.close(body.readableEnded ? constants.NGHTTP2_NO_ERROR : constants.NGHTTP2_CANCEL));
  return stream.pipe(body, { end: false });
}

import { createServer, type IncomingMessage, type Server, type ServerOptions, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { type Duplex, Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import { Call } from './call.ts';
import { endToEnd, Message } from './message.ts';
import { pipeBody } from './pipe.ts';
import type { Handler, Send } from './relay.ts';
import { sendHttp1 } from './upstream-http1.ts';

export const MAX_HEADER_BYTES = 64 * 1024;
const SHORT_BYTES = 4096;

const OPTIONS: ServerOptions & { shouldUpgradeCallback(request: IncomingMessage): boolean } = {
  // The application decides how long a call may take, and the client how long a connection stays.
  requestTimeout: 0,
  keepAliveTimeout: 0,
  requireHostHeader: false,
  maxHeaderSize: MAX_HEADER_BYTES,
  // A tunnel to h2c would carry later calls past the elements. Declined, they stay HTTP/1.1.
  shouldUpgradeCallback: ({ method, headers }) => method === 'GET' && !/h2c/i.test(headers.upgrade ?? ''),
};

/** A server for connections that a listener hands it. */
export function http1Server(handle: Handler, pool: Dispatcher): Server {
  const send: Send = (call) => sendHttp1(pool, call);
  return createServer(OPTIONS, (request, response) => {
    const call = callOf(request);
    response.on('close', () => response.writableEnded || call.cancel());
    handle(call, send)
      .then((reply) => answer(response, reply))
      .catch(() => response.destroy());
  }).on('upgrade', (request, socket, head) => {
    const call = callOf(request);
    socket.on('error', () => socket.destroy()).on('close', () => call.cancel());
    handle(call, () => sendHttp1(pool, call, request.headers.upgrade))
      .then((reply) => answerUpgrade(request, socket, head, reply))
      .catch(() => socket.destroy());
  });
}

function callOf(request: IncomingMessage): Call {
  const { headers } = request;
  const hasBody = headers['transfer-encoding'] !== undefined || (headers['content-length'] ?? '0') !== '0';
  return new Call(
    request.method!,
    request.url!,
    new Message(0, endToEnd(headers), hasBody ? request : undefined),
    false,
  );
}

function answer(response: ServerResponse, reply: Message): void {
  const { status, headers, body } = reply;
  const { req: request } = response;
  // Node refuses to announce trailers where it cannot send them.
  if (headers.trailer && (headers['content-length'] || request.method === 'HEAD')) delete headers.trailer;
  response.writeHead(status, headers);
  const addTrailers = (): void => reply.trailers && response.addTrailers(reply.trailers);
  if (body instanceof Readable) {
    if (response.destroyed) return void body.destroy();
    response.on('close', () => body.destroy()).flushHeaders();
    pipeBody(body.on('end', addTrailers), response, () => response.destroy());
  } else {
    addTrailers();
    // Node joins a string to the head, and writes a Buffer as a piece of its own.
    response.end(body && body.length < SHORT_BYTES ? body.toString('latin1') : body, 'latin1');
  }
  // A body that an element began to read and then refused would block the connection.
  if (!request.complete) response.on('finish', () => request.resume());
}

function answerUpgrade(request: IncomingMessage, socket: Duplex, head: Buffer, reply: Message): void {
  const response = new ServerResponse(request);
  response.assignSocket(socket as Socket);
  if (reply.status !== 101) {
    response.shouldKeepAlive = false;
    response.on('finish', () => (socket as Socket).destroySoon());
    return answer(response, reply);
  }
  response.writeHead(101, reply.headers).flushHeaders();
  response.detachSocket(socket as Socket);
  socket.unshift(head);
  pipeBothWays(socket, reply.body as Duplex);
}

/** Passes bytes both ways, until both sides have ended or one breaks. */
export function pipeBothWays(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.on('error', () => to.destroy());
    pipeBody(from, to, () => to.destroy());
  }
}

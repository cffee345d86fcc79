import { createServer, type IncomingMessage, type Server, type ServerOptions, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { type Duplex, Readable } from 'node:stream';
import { Call } from './call.ts';
import { endToEnd, type Headers, MAX_HEADER_BYTES, Message } from './message.ts';
import { pipeBody, pipeBothWays } from './pipe.ts';
import type { Handler, Send } from './relay.ts';
import type { Destination } from './upstream.ts';

const SHORT_BYTES = 4096;
const NO_BYTES = Buffer.alloc(0);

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
export function http1Server(handle: Handler, upstream: Destination, stopping: AbortSignal): Server {
  const send: Send = (call) => upstream.sendHttp1(call);
  return createServer(OPTIONS, (request, response) => {
    const call = callOf(request);
    response.on('close', () => response.writableEnded || call.cancel());
    handle(call, send)
      .then((reply) => {
        if (stopping.aborted) response.shouldKeepAlive = false;
        answer(response, reply);
      })
      .catch(() => response.destroy());
  }).on('upgrade', (request, socket, head) => {
    const call = callOf(request);
    socket.on('error', () => socket.destroy()).on('close', () => call.cancel());
    handle(call, () => upstream.sendHttp1(call, request.headers.upgrade))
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
  response.writeHead(status, withLengthLast(headers));
  const addTrailers = (): void => reply.trailers && response.addTrailers(reply.trailers);
  if (request.method === 'HEAD' || status === 204 || status === 304) {
    if (body instanceof Readable) body.resume();
    response.end();
  } else if (body instanceof Readable) {
    if (response.destroyed) return void body.destroy();
    // An empty write sends the head byte for byte, where flushHeaders() would encode it as UTF-8.
    response.on('close', () => body.destroy()).write(NO_BYTES);
    pipeBody(body.on('end', addTrailers), response, () => response.destroy());
  } else {
    addTrailers();
    // Node joins a string to the head, and writes a Buffer as a piece of its own.
    response.end(body && body.length < SHORT_BYTES ? body.toString('latin1') : body, 'latin1');
  }
  // A body that an element began to read and then refused would block the connection.
  if (!request.complete) response.on('finish', () => request.resume());
}

/** Node decodes a Content-Disposition as UTF-8 if it comes after the Content-Length, which changes its bytes. */
function withLengthLast(headers: Headers): Headers {
  if (!headers['content-disposition'] || !headers['content-length']) return headers;
  const { 'content-length': length, ...others } = headers;
  return { ...others, 'content-length': length };
}

function answerUpgrade(request: IncomingMessage, socket: Duplex, head: Buffer, reply: Message): void {
  const response = new ServerResponse(request);
  response.assignSocket(socket as Socket);
  if (reply.status !== 101) {
    response.shouldKeepAlive = false;
    response.on('finish', () => (socket as Socket).destroySoon());
    return answer(response, reply);
  }
  response.writeHead(101, reply.headers).end();
  response.detachSocket(socket as Socket);
  socket.unshift(head);
  pipeBothWays(socket, reply.body as Duplex);
}

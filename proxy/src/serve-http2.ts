import { constants, createServer, type Http2Server, type ServerHttp2Stream } from 'node:http2';
import { Readable } from 'node:stream';
import { takeBufferedBody } from './buffered-body.ts';
import { Call } from './call.ts';
import { endToEnd, http2Head, Message } from './message.ts';
import { pipeBody } from './pipe.ts';
import type { Handler, Send } from './relay.ts';

const GRPC = /^application\/grpc($|[+;])/;

/** A server for connections that a listener hands it. */
export function http2Server(handle: Handler, send: Send, stopping: AbortSignal): Http2Server {
  const server = createServer().on('session', (session) => {
    const goAway = (): void => session.close();
    stopping.addEventListener('abort', goAway);
    session.on('close', () => stopping.removeEventListener('abort', goAway));
  });
  return server.on('stream', (stream: ServerHttp2Stream, headers, flags) => {
    const body = flags & constants.NGHTTP2_FLAG_END_STREAM ? undefined : stream;
    const request = new Message(0, endToEnd(headers));
    request.headers.host = headers[':authority'] ?? headers.host;
    const call = new Call(
      headers[':method']!,
      headers[':path'] ?? '',
      request,
      GRPC.test(request.header('content-type')),
    );
    // A reset comes before the end of the body, so the server never takes half a request for a whole one.
    stream.on('aborted', () => call.cancel()).on('close', () => stream.rstCode && call.cancel());
    stream.on('error', () => {});
    const start = (whole?: Buffer): void => {
      request.body = whole ?? body;
      handle(call, send)
        .then((reply) => answer(stream, reply, call))
        .catch((error: Error) => stream.destroy(error));
    };
    if (body) takeBufferedBody(body, start);
    else start();
  });
}

function answer(stream: ServerHttp2Stream, reply: Message, call: Call): void {
  const { status, headers, body } = reply;
  const isGone = stream.destroyed || stream.closed;
  const isBare = call.method === 'HEAD' || (!body && !reply.trailers);
  if (body instanceof Readable) {
    if (isGone || isBare) body.destroy();
    else stream.on('close', () => body.destroy());
  }
  if (isGone) return;
  stream.respond(http2Head([':status', status], headers), { endStream: isBare, waitForTrailers: !isBare });
  // What is left of a request that nobody wants would hold the stream open.
  const drain = (): void => void (stream.readableEnded || stream.readableFlowing || stream.unpipe().resume());
  if (isBare) return drain();
  stream.on('wantTrailers', () => {
    stream.sendTrailers(reply.trailers ?? {});
    drain();
  });
  if (body instanceof Readable) pipeBody(body, stream, () => stream.destroy(new Error('The reply broke off.')));
  else stream.end(body);
}

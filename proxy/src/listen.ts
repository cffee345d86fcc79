import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import { type Address, HEALTH_PATH } from '../../shared/src/model/proxy.ts';
import { Message } from './message.ts';
import type { Handler } from './relay.ts';
import { http1Server } from './serve-http1.ts';
import { http2Server } from './serve-http2.ts';
import type { Destination } from './upstream.ts';

const HTTP2_START = 'PRI ';

export async function listen(server: Server, { host, port }: Address): Promise<Server> {
  await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  return server;
}

export function serveBytes(address: Address, accept: (socket: Socket) => void): Promise<Server> {
  return listen(createServer({ noDelay: true, allowHalfOpen: true }, accept), address);
}

/** Serves HTTP/1.1 and HTTP/2 on one port. Each goes on in the version in which it came. */
export function serveHttp(address: Address, next: Handler, to: Destination, stopping: AbortSignal): Promise<Server> {
  const handle: Handler = (call, send) =>
    call.target === HEALTH_PATH ? Promise.resolve(new Message(200, { 'content-length': '0' })) : next(call, send);
  const http1 = http1Server(handle, to, stopping);
  const http2 = http2Server(handle, (call) => to.sendHttp2(call), stopping);
  return serveBytes(address, (socket) => {
    const drop = (): void => void socket.destroy();
    const choose = (): void => {
      const start = socket.read(HTTP2_START.length) as Buffer | null;
      if (!start) return;
      socket.off('readable', choose).off('end', drop);
      if (start.length < HTTP2_START.length) return drop();
      socket.unshift(start);
      const isHttp2 = start.toString('latin1') === HTTP2_START;
      socket.allowHalfOpen = !isHttp2;
      (isHttp2 ? http2 : http1).emit('connection', socket);
    };
    socket.on('error', drop).on('end', drop).on('readable', choose);
  });
}

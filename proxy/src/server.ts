import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { type Address, HEALTH_PATH, type ListenerConfig, type ProxyConfig } from '../../shared/src/model/proxy.ts';
import { Guard } from './access/guard.ts';
import { RunningElement } from './element.ts';
import type { Runtime } from './library.ts';
import { Message } from './message.ts';
import { pipeBothWays } from './pipe.ts';
import { type Handler, relay } from './relay.ts';
import { http1Server } from './serve-http1.ts';
import { http2Server } from './serve-http2.ts';
import { Upstream } from './upstream.ts';

const HTTP2_START = 'PRI ';

type Accept = (socket: Socket) => void;

/**
 * Starts the listeners, and then the port that tells the kubelet so. `ownHost` is the pod's address.
 * Once `stopping` aborts, clients are asked to leave their connections after the calls that are under way.
 */
export async function startProxy(
  config: ProxyConfig,
  runtime: Runtime,
  ownHost: string,
  stopping: AbortSignal,
): Promise<Server[]> {
  const elements = new Map(
    Object.entries(config.elements).map(([key, element], number) => [
      key,
      new RunningElement(element, runtime, number),
    ]),
  );
  const listeners = await Promise.all(
    config.listeners.map((listener) => {
      const { upstream } = listener;
      const chain = listener.elements?.map((key) => elements.get(key)!);
      const accept = chain
        ? acceptHttp(handlerOf(listener, chain, config), new Upstream(upstream, ownHost), stopping)
        : acceptBytes({ host: ownHost, ...upstream });
      return listen(createServer({ noDelay: true, allowHalfOpen: true }, accept), listener);
    }),
  );
  const admin = createHttpServer((_, response) => {
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify([...elements.values()].map((element) => element.counters())));
  });
  return [...listeners, await listen(admin, config.admin)];
}

function handlerOf({ gate }: ListenerConfig, chain: RunningElement[], { access }: ProxyConfig): Handler {
  const throughChain: Handler = (call, send) => relay(chain, call, send);
  const handle = gate ? guarded(new Guard(access!, gate), throughChain) : throughChain;
  return (call, send) =>
    call.target === HEALTH_PATH ? Promise.resolve(new Message(200, { 'content-length': '0' })) : handle(call, send);
}

function guarded(guard: Guard, next: Handler): Handler {
  return (call, send) => {
    const forward = (): Promise<Message> => next(call, send);
    return guard.handle(call, { forward, preflight: forward });
  };
}

async function listen(server: Server, { host, port }: Address): Promise<Server> {
  await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  return server;
}

function acceptBytes(upstream: Required<Address>): Accept {
  return (socket) => pipeBothWays(socket, connect({ ...upstream, noDelay: true, allowHalfOpen: true }));
}

/** Serves HTTP/1.1 and HTTP/2 on one port. Each goes on in the version in which it came. */
function acceptHttp(handle: Handler, upstream: Upstream, stopping: AbortSignal): Accept {
  const http1 = http1Server(handle, upstream, stopping);
  const http2 = http2Server(handle, (call) => upstream.sendHttp2(call), stopping);
  return (socket) => {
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
  };
}

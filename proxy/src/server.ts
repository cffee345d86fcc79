import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer, isIPv6, type Server, type Socket } from 'node:net';
import type { Pool as PublicPool } from 'undici';
// @ts-expect-error The package's entry would bring fetch and WebSocket along, and only the entry has types.
import UntypedPool from 'undici/lib/dispatcher/pool.js';
import type { Address, ListenerConfig, ProxyConfig } from '../../shared/src/model/proxy.ts';
import { connector } from './connect.ts';
import { RunningElement } from './element.ts';
import { requireToken } from './gate.ts';
import type { Runtime } from './library.ts';
import { type Handler, relay } from './relay.ts';
import { http1Server, pipeBothWays, MAX_HEADER_BYTES } from './serve-http1.ts';
import { http2Server } from './serve-http2.ts';
import { Http2Upstream } from './upstream-http2.ts';

const Pool = UntypedPool as typeof PublicPool;
const HTTP2_START = 'PRI ';

type Accept = (socket: Socket) => void;

/** Starts the listeners, and then the port that tells the kubelet so. `ownHost` is the pod's address. */
export async function startProxy(config: ProxyConfig, runtime: Runtime, ownHost: string): Promise<Server[]> {
  const elements = new Map(
    Object.entries(config.elements).map(([key, element], number) => [
      key,
      new RunningElement(element, runtime, number),
    ]),
  );
  const listeners = await Promise.all(
    config.listeners.map((listener) => {
      const upstream = { host: listener.upstream.host ?? ownHost, port: listener.upstream.port };
      const chain = listener.elements?.map((key) => elements.get(key)!);
      const accept = chain ? acceptHttp(handlerOf(listener, chain), upstream) : acceptBytes(upstream);
      return listen(createServer({ noDelay: true, allowHalfOpen: true }, accept), listener);
    }),
  );
  const admin = createHttpServer((_, response) => {
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify([...elements.values()].map((element) => element.counters())));
  });
  return [...listeners, await listen(admin, config.admin)];
}

function handlerOf({ gate }: ListenerConfig, chain: RunningElement[]): Handler {
  const handle: Handler = (call, send) => relay(chain, call, send);
  return gate ? requireToken(gate, handle) : handle;
}

async function listen(server: Server, { host, port }: Address): Promise<Server> {
  await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  return server;
}

function acceptBytes(upstream: Required<Address>): Accept {
  return (socket) => pipeBothWays(socket, connect({ ...upstream, noDelay: true, allowHalfOpen: true }));
}

/** Serves HTTP/1.1 and HTTP/2 on one port. Each goes on in the version in which it came. */
function acceptHttp(handle: Handler, { host, port }: Required<Address>): Accept {
  const origin = `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const dial = connector({ host, port });
  const pool = new Pool(origin, {
    connect: (_, done) =>
      void dial().then(
        (socket) => done(null, socket),
        (error: Error) => done(error, null),
      ),
    headersTimeout: 0,
    bodyTimeout: 0,
    maxHeaderSize: MAX_HEADER_BYTES,
  });
  const upstream = new Http2Upstream(origin, dial);
  const http1 = http1Server(handle, pool);
  const http2 = http2Server(handle, (call) => upstream.send(call));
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

import { createServer as createHttpServer } from 'node:http';
import { connect, type Server } from 'node:net';
import type { ListenerConfig, ProxyConfig } from '../../shared/src/model/proxy.ts';
import { Guard } from './access/guard.ts';
import { RunningElement } from './element.ts';
import type { Runtime } from './library.ts';
import { listen, serveBytes, serveHttp } from './listen.ts';
import type { Message } from './message.ts';
import { pipeBothWays } from './pipe.ts';
import { type Handler, relay } from './relay.ts';
import { Upstream } from './upstream.ts';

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
      if (chain)
        return serveHttp(listener, handlerOf(listener, chain, config), new Upstream(upstream, ownHost), stopping);
      const options = { host: ownHost, ...upstream, noDelay: true, allowHalfOpen: true };
      return serveBytes(listener, (socket) => pipeBothWays(socket, connect(options)));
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
  return gate ? guarded(new Guard(access!, gate), throughChain) : throughChain;
}

function guarded(guard: Guard, next: Handler): Handler {
  return (call, send) => {
    const forward = (): Promise<Message> => next(call, send);
    return guard.handle(call, { forward, preflight: forward });
  };
}

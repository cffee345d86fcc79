import type { Agent } from 'node:http';
import { HttpProxyAgent, HttpsProxyAgent, type HttpsProxyAgentOptions } from 'hpagent';

/** An agent that reaches servers of this protocol through a proxy. */
export function proxyAgent(protocol: string, options: HttpsProxyAgentOptions): Agent {
  return acceptQuickHandshakes(new (protocol === 'http:' ? HttpProxyAgent : HttpsProxyAgent)(options));
}

/**
 * Node 24 drops a connection that has bytes waiting when its request gets it, which guards reused ones. A new tunnel has
 * begun its TLS handshake by then, so a server that answers quickly would look like one that hung up.
 */
export function acceptQuickHandshakes<T extends Agent>(agent: T): T {
  const connect = agent.createConnection.bind(agent);
  agent.createConnection = (options, done) =>
    connect(options, (error, socket) => {
      const handle: { hasPendingRead?: unknown } = Reflect.get(Object(socket), '_handle') ?? {};
      handle.hasPendingRead = undefined;
      setImmediate(() => delete handle.hasPendingRead);
      done?.(error, socket);
    });
  return agent;
}

import { isIPv6 } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Pool as PublicPool } from 'undici';
// @ts-expect-error The package's entry would bring fetch and WebSocket along, and only the entry has types.
import UntypedPool from 'undici/lib/dispatcher/pool.js';
import type { Address } from '../../shared/src/model/proxy.ts';
import { acceptBareLineFeeds } from './bare-line-feeds.ts';
import type { Call } from './call.ts';
import { type Connect, connector } from './connect.ts';
import { MAX_HEADER_BYTES, type Message } from './message.ts';
import { sendHttp1 } from './upstream-http1.ts';
import { Http2Connection } from './upstream-http2.ts';

const Pool = UntypedPool as typeof PublicPool;

const MIN_AGE_MS = 500;
/** A closed connection holds its local port for a minute, so many are replaced less often than a few. */
const AGE_PER_CONNECTION_MS = 5;

export type Destination = Pick<Upstream, 'sendHttp1' | 'sendHttp2'>;

interface Connections {
  http1: PublicPool;
  http2: Http2Connection;
  opened: number;
}

/**
 * The server behind a listener. A connection to a Service stays with the pod that it first reached: kept alive, it
 * would lead to the last revision after an update, and break when that pod stops. So those to a Service are replaced
 * every half second. Calls that are under way finish on the old ones.
 */
export class Upstream {
  readonly #origin: string;
  readonly #connect: Connect;
  readonly #isService: boolean;
  #connections: Connections | undefined;

  constructor(address: Address, ownHost: string) {
    const { host = ownHost, port } = address;
    this.#origin = `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
    this.#connect = connector({ host, port });
    this.#isService = address.host !== undefined;
  }

  sendHttp1(call: Call, upgrade?: string): Promise<Message> {
    return sendHttp1((this.#connections ??= this.#open()).http1, call, upgrade);
  }

  sendHttp2(call: Call): Promise<Message> {
    return (this.#connections ??= this.#open()).http2.send(call);
  }

  #open(): Connections {
    const http1 = new Pool(this.#origin, {
      connect: (_, done) => {
        connections.opened++;
        this.#connect().then(
          (socket) => {
            done(null, socket);
            acceptBareLineFeeds(socket);
          },
          (error: Error) => done(error, null),
        );
      },
      headersTimeout: 0,
      bodyTimeout: 0,
      maxHeaderSize: MAX_HEADER_BYTES,
    });
    const connections = { http1, http2: new Http2Connection(this.#origin, this.#connect), opened: 0 };
    if (this.#isService) void this.#closeWhenOld(connections);
    return connections;
  }

  async #closeWhenOld(connections: Connections): Promise<void> {
    await sleep(MIN_AGE_MS, undefined, { ref: false });
    await sleep(Math.max(0, connections.opened * AGE_PER_CONNECTION_MS - MIN_AGE_MS), undefined, { ref: false });
    this.#connections = undefined;
    connections.http2.close();
    await connections.http1.close();
  }
}

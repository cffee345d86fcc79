import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeConfig } from '@kubernetes/client-node';
import pRetry from 'p-retry';
import { messageOf } from '../model/errors.ts';
import { inBackground } from '../model/promises.ts';
import { hasCode, isTransient, KubeError, UnreachableError } from './errors.ts';
import type { Session } from './session.ts';

export interface Call {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
  signal?: AbortSignal;
}

/** How long a failing request is tried again: briefly for a cluster that never answered, else past a restart. */
const PATIENCE = { firstContact: 2_000, known: 45_000 };
const REPLY_TIMEOUT = 35_000;
const RESTART_GRACE = 15_000;

/**
 * Carries requests to one API server. Repeating a request is safe because every write that Slipway makes has a fixed
 * name, and is an apply, a delete, or conditional: a repeat of one that got through does nothing or ends in a 409.
 */
export class Transport {
  readonly #openSession: (signal: AbortSignal) => Promise<Session>;
  #session?: Promise<Session>;
  #hasAnswered = false;
  #rightsDue = 0;
  readonly #closing = new AbortController();

  constructor(openSession: (signal: AbortSignal) => Promise<Session>) {
    this.#openSession = openSession;
  }

  /** Connects ahead of the first request, which is the one to report any trouble. */
  open(): void {
    if (this.#closing.signal.aborted) return;
    void inBackground(
      (this.#session ??= this.#openSession(this.#closing.signal)).then(({ connections }) => connections.open()),
    );
  }

  text(call: Call): Promise<string> {
    return this.#retrying(call, false, text);
  }

  stream(call: Call): Promise<Readable> {
    return this.#retrying(call, true, async (body) => body);
  }

  /** For the client library's exec and port-forward. */
  async kubeconfig(): Promise<KubeConfig> {
    return (await this.#current()).config!;
  }

  /** A new binding takes a moment to reach each API server's authoriser: until then a refusal is worth a retry. */
  expectRights(): void {
    this.#rightsDue = Math.max(this.#rightsDue, Date.now() + 3_000);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#session?.then((session) => session.connections.destroy()).catch(() => {});
  }

  #current(): Promise<Session> {
    const session = (this.#session ??= this.#openSession(this.#closing.signal));
    return session.catch((error: unknown) => {
      if (this.#session === session) this.#session = undefined;
      throw error;
    });
  }

  #retrying<T>(call: Call, isLasting: boolean, read: (body: Readable) => Promise<T>): Promise<T> {
    let refusals = 0;
    const attempt = async (): Promise<T> => {
      if (this.#closing.signal.aborted) throw new UnreachableError('The connection to the cluster is closed.');
      const current = this.#current();
      const opening = this.#session;
      const session = await unlessAborted(current, call.signal);
      return this.#send(session, call, isLasting, read).catch((error: unknown) => {
        // Of many requests refused at once, only the first renews the credentials.
        if (hasCode(error, 401) && this.#session === opening) {
          this.#session = undefined;
          session.connections.retire();
        }
        throw error;
      });
    };
    return pRetry(attempt, {
      retries: Infinity,
      minTimeout: 50,
      maxTimeout: 2_000,
      randomize: true,
      maxRetryTime: this.#hasAnswered ? PATIENCE.known : PATIENCE.firstContact,
      signal: call.signal,
      shouldRetry: async ({ error }) => {
        if (this.#closing.signal.aborted) return false;
        // An API server that has just started refuses everything until it has read the roles and bindings.
        if (this.#hasAnswered && isConnectionRefused(error)) this.#rightsDue = Date.now() + RESTART_GRACE;
        if (hasCode(error, 401)) return ++refusals === 1;
        if (hasCode(error, 403) && /cannot \w+ resource/.test(error.message)) return Date.now() < this.#rightsDue;
        // Until late 2025, admission policies looked a new namespace up in a cache only.
        if (hasCode(error, 404) && isStaleCache(call, error)) return Date.now() < this.#rightsDue;
        if (hasCode(error, 429, 503)) await sleep(Math.min(error.retryAfter, 30) * 1000, undefined, call);
        return isTransient(error);
      },
    }).catch((error: unknown) => {
      call.signal?.throwIfAborted();
      throw error;
    });
  }

  async #send<T>(
    { server, headers, connections }: Session,
    call: Call,
    isLasting: boolean,
    read: (body: Readable) => Promise<T>,
  ): Promise<T> {
    const query = Object.entries(call.query ?? {}).flatMap(([key, value]) =>
      value === undefined ? [] : [[key, String(value)] as [string, string]],
    );
    const hasBody = call.body !== undefined;
    const ended = new AbortController();
    const end = (): void => ended.abort();
    const timer = setTimeout(() => (connections.retire(), end()), REPLY_TIMEOUT);
    // AbortSignal.any would keep a record of each request for as long as the caller's signal lives.
    call.signal?.addEventListener('abort', end);
    const unlink = (): void => call.signal?.removeEventListener('abort', end);
    try {
      call.signal?.throwIfAborted();
      const reply = await connections.send({
        method: call.method,
        path: server.pathname.replace(/\/$/, '') + call.path + (query.length ? `?${new URLSearchParams(query)}` : ''),
        headers: {
          ...headers,
          accept: call.accept ?? 'application/json, */*',
          ...(hasBody && { 'content-type': call.contentType ?? 'application/json' }),
        },
        body: hasBody ? JSON.stringify(call.body) : undefined,
        signal: ended.signal,
        isLasting,
      });
      this.#hasAnswered = true;
      reply.body.on('close', unlink);
      if (reply.status < 300) return await read(reply.body);
      const answer = await text(reply.body);
      const isStatus = String(reply.headers['content-type']).includes('json') && answer.startsWith('{');
      const status = isStatus
        ? JSON.parse(answer)
        : { message: `${server.host} answered ${reply.status}: ${answer.slice(0, 200).trim()}` };
      throw new KubeError(reply.status, status, Number(reply.headers['retry-after']) || 0);
    } catch (cause) {
      unlink();
      if (cause instanceof KubeError) throw cause;
      const reason = ended.signal.aborted
        ? 'No answer came in time.'
        : messageOf(cause) || (cause as NodeJS.ErrnoException).code;
      throw new UnreachableError(`Could not reach the cluster at ${server.origin}: ${reason}`, { cause });
    } finally {
      clearTimeout(timer);
    }
  }
}

/** A credential plugin can wait for its user for ever, and a request's deadline must still hold. */
function unlessAborted<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    signal?.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}

function isConnectionRefused({ cause }: Error): boolean {
  return (cause as NodeJS.ErrnoException | undefined)?.code === 'ECONNREFUSED';
}

/** The API server's own answer for a missing namespace has the plural, "namespaces". */
function isStaleCache({ method }: Call, { message }: KubeError): boolean {
  return method !== 'GET' && /^namespace "[^"]+" not found/.test(message);
}

import http from 'node:http';
import https from 'node:https';
import { connect, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { checkServerIdentity, createSecureContext, rootCertificates, type SecureContext, TLSSocket } from 'node:tls';
import { CHECK_AGENT, REVISION_HEADER } from '../../model/shared-gate.ts';

export interface Reply {
  kind: 'reply';
  /** 0 for a plain TCP exchange. */
  status: number;
  /** Its start, and only of a 404 or a plain exchange. */
  body: string;
  /** Why a client would refuse the certificate. */
  distrust?: { reason: string; isForAnotherHost: boolean };
}

/** `unreachable` got no connection; `silent` and `broken` got one, and then no reply. */
export type Outcome = Reply | { kind: 'unreachable' | 'silent' | 'broken'; reason: string };

export interface Place {
  address: string;
  port: number;
}

const CONNECT_TIMEOUT = 2_000;
const REPLY_TIMEOUT = 4_000;

const contexts = new Map<string, SecureContext>();

/** One GET that carries no credential and follows no redirect. `revision` is for the shared gate. */
export function probeHttp(
  url: URL,
  through: Place | Duplex,
  { ca, signal, revision }: { ca?: string; signal?: AbortSignal; revision?: string },
): Promise<Outcome> {
  const isTunnel = !('address' in through);
  const isSecure = url.protocol === 'https:' && !isTunnel;
  return new Promise((resolve) => {
    let isConnected = isTunnel;
    const request = (isSecure ? https : http).get({
      ...(isTunnel ? { createConnection: () => through } : { host: through.address, port: through.port, agent: false }),
      path: url.pathname,
      headers: {
        host: url.host,
        'user-agent': CHECK_AGENT,
        accept: '*/*',
        ...(revision && { [REVISION_HEADER]: revision }),
      },
      servername: url.hostname,
      // A bad certificate is reported with the reply, which says whether the route itself works.
      rejectUnauthorized: false,
      ...(ca && isSecure && { secureContext: trusting(ca) }),
      signal,
    });
    const finish = (outcome: Outcome): void => {
      timers.forEach(clearTimeout);
      request.destroy();
      resolve(outcome);
    };
    const timers = [
      setTimeout(
        afterEvents(() => isConnected || finish({ kind: 'unreachable', reason: 'timed out' })),
        CONNECT_TIMEOUT,
      ),
      setTimeout(
        afterEvents(() => finish({ kind: 'silent', reason: `no reply in ${REPLY_TIMEOUT / 1000} s` })),
        REPLY_TIMEOUT,
      ),
    ];
    request.on('socket', (socket) => socket.once('connect', () => (isConnected = true)));
    request.on('error', (error) => finish({ kind: isConnected ? 'broken' : 'unreachable', reason: reasonOf(error) }));
    request.on('response', (response) => {
      const reply: Reply = {
        kind: 'reply',
        status: response.statusCode!,
        body: '',
        distrust: distrustOf(response.socket, url),
      };
      response.on('error', () => {});
      if (reply.status !== 404) return finish(reply);
      response.once('data', (chunk: Buffer) => finish({ ...reply, body: chunk.toString('latin1', 0, 500) }));
      response.once('close', () => finish(reply));
    });
  });
}

/** Sends an empty line, which is no command in any protocol, and hangs up. */
export function probeTcp({ address, port }: Place, signal?: AbortSignal): Promise<Outcome> {
  return new Promise((resolve) => {
    const socket = connect({ host: address, port, signal, timeout: 500 });
    const finish = (outcome: Outcome): void => {
      socket.destroy();
      resolve(outcome);
    };
    const heard = (body: string): void => finish({ kind: 'reply', status: 0, body });
    let isConnected = false;
    const fail = (reason: string): void => (isConnected ? heard('') : finish({ kind: 'unreachable', reason }));
    socket.once('connect', () => {
      isConnected = true;
      socket.setTimeout(CONNECT_TIMEOUT).end('\r\n');
    });
    socket.once('data', (chunk: Buffer) => heard(chunk.toString('latin1', 0, 500)));
    socket.once('end', () => heard(''));
    socket.once(
      'timeout',
      afterEvents(() => fail('timed out')),
    );
    socket.on('error', (error) => fail(reasonOf(error)));
  });
}

/** On a busy machine a timer comes before the socket's events that were due long before it. */
function afterEvents(giveUp: () => unknown): () => void {
  return () => void setImmediate(giveUp);
}

/** Parsing the roots costs far more than a probe. */
function trusting(ca: string): SecureContext {
  if (!contexts.has(ca)) contexts.set(ca, createSecureContext({ ca: [...rootCertificates, ca] }));
  return contexts.get(ca)!;
}

function distrustOf(socket: Socket, { hostname }: URL): Reply['distrust'] {
  if (!(socket instanceof TLSSocket) || socket.authorized) return undefined;
  const isForAnotherHost = Boolean(checkServerIdentity(hostname, socket.getPeerCertificate()));
  return { reason: isForAnotherHost ? 'it is for another host' : String(socket.authorizationError), isForAnotherHost };
}

function reasonOf(error: NodeJS.ErrnoException): string {
  return error.code ?? error.message;
}

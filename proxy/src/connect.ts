import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import pRetry from 'p-retry';
import type { Address } from '../../shared/src/model/proxy.ts';

const CONNECT_TIMEOUT_MS = 10_000;
const FIRST_CONTACT = { retries: 5, minTimeout: 50 };

export type Connect = () => Promise<Socket>;

/**
 * Opens connections to a server. A Service refuses them for a moment after its first pod is ready, so until the
 * server has answered once, a refusal is tried again for a second and a half.
 */
export function connector(address: Required<Address>): Connect {
  let hasAnswered = false;
  const attempt = async (): Promise<Socket> => {
    const socket = connect({ ...address, noDelay: true, keepAlive: true, timeout: CONNECT_TIMEOUT_MS });
    await once(
      socket.once('timeout', () => socket.destroy(new Error('ETIMEDOUT'))),
      'connect',
    );
    hasAnswered = true;
    return socket.setTimeout(0);
  };
  const shouldRetry = ({ error }: { error: NodeJS.ErrnoException }): boolean => error.code !== undefined;
  return () => (hasAnswered ? attempt() : pRetry(attempt, { ...FIRST_CONTACT, shouldRetry }));
}

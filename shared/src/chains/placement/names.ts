import { digest, slugOf } from '../../kube/names.ts';

export const PROXY_CONTAINER = 'slipway-proxy';
/** Starts the name of the ConfigMap that holds the proxy's code. */
export const PROXY_CODE = 'slipway-proxy-';

const FIRST_PORT = 15_001;
const PORTS = 899;

/** A readable name for an object, distinct for distinct parts. */
export function nameOf(...parts: string[]): string {
  return `slipway-${slugOf(parts.join('-'), 36)}-${digest(JSON.stringify(parts), 6)}`;
}

/** A free port that follows from `key`, so that it stays when other chains come and go. It is added to `taken`. */
export function portFor(key: string, taken: Set<number>): number {
  let port = FIRST_PORT + (parseInt(digest(key, 6), 16) % PORTS);
  while (taken.has(port)) port++;
  taken.add(port);
  return port;
}

export function isProxyPort(port: number): boolean {
  return port >= FIRST_PORT && port < FIRST_PORT + PORTS;
}

/** A loopback address of the server's own, so that two servers can have the same port. */
export function loopbackFor(server: string): string {
  const [first, second, third] = Buffer.from(digest(server, 6), 'hex');
  return `127.${1 + (first! % 254)}.${second}.${1 + (third! % 254)}`;
}

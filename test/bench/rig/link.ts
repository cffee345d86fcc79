import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { registries } from '../../cluster/layout.ts';
import { type Proxy, type Seen, startProxy } from '../../harness/proxy.ts';

/** A way to the API server that takes as long as one from a runner, and counts what it carries. */
export interface Link extends AsyncDisposable {
  kubeconfig: string;
  url: string;
  proxy: Proxy;
}

function pass(from: Socket, to: Socket, milliseconds: number): void {
  const later = (action: () => unknown): unknown => (milliseconds ? setTimeout(action, milliseconds) : action());
  from.setNoDelay().on('error', () => undefined);
  from.on('data', (chunk) => later(() => to.write(chunk))).on('close', () => later(() => to.end()));
}

/**
 * The proxy delays each request, and a relay before it charges a new connection for TCP's and TLS's handshakes.
 * The proxy can't see into a WebSocket, so for `packets` the relay delays every packet in its place.
 */
export async function openLink(
  kubeconfig: string,
  roundTrip: number,
  delayed: 'requests' | 'packets' = 'requests',
): Promise<Link> {
  const [perRequest, perPacket, handshakes] = delayed === 'requests' ? [roundTrip, 0, 2] : [0, roundTrip / 2, 1];
  const proxy = await startProxy({ kubeconfig, delay: perRequest });
  const relay = createServer((client) => {
    client.on('error', () => undefined);
    setTimeout(() => {
      if (client.destroyed) return;
      const server = connect(Number(new URL(proxy.url).port), '127.0.0.1');
      pass(client, server, perPacket);
      pass(server, client, perPacket);
    }, handshakes * roundTrip);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const url = `https://127.0.0.1:${(relay.address() as AddressInfo).port}`;
  await writeFile(proxy.kubeconfig, (await readFile(proxy.kubeconfig, 'utf8')).replaceAll(proxy.url, url));
  return {
    kubeconfig: proxy.kubeconfig,
    url,
    proxy,
    async [Symbol.asyncDispose]() {
      relay.close();
      await proxy.close();
    },
  };
}

/** Makes the cluster's open registry answer at `registries.distant`, as one that is this far away. */
export async function relayRegistry(roundTrip: number): Promise<AsyncDisposable> {
  const [from, to] = [registries.distant, registries.open].map((address) => new URL(`http://${address}`)) as [URL, URL];
  const relay = createServer((client) => {
    client.on('error', () => undefined);
    setTimeout(() => {
      const server = connect(Number(to.port), to.hostname);
      pass(client, server, roundTrip / 2);
      pass(server, client, roundTrip / 2);
    }, roundTrip);
  });
  await once(relay.listen(Number(from.port), from.hostname), 'listening');
  relay.on('connection', (client) => client.unref());
  return { [Symbol.asyncDispose]: async () => void relay.close() };
}

/** Leaves out the lock's renewals: they follow the clock, and nothing waits for them. */
export function countTraffic(proxy: Proxy): { requests: Seen[]; roundTrips: number } {
  const claims = proxy.requests.filter(({ path, body }) => path.includes('/leases') && body.includes('holderIdentity'));
  const renewals = new Set(claims.filter(({ status }) => status !== 403).slice(1));
  const counts = (seen: Seen): boolean => !renewals.has(seen);
  return { requests: proxy.requests.filter(counts), roundTrips: proxy.roundTrips(counts) };
}

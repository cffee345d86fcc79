import { portDriverOf } from '../../routing/routers/index.ts';
import { attempts } from './attempts.ts';
import { probeTcp } from './probes.ts';
import type { Trial } from './routed.ts';

/** A new port of a Service takes a moment to open, so a refusal is not yet the last word. */
const PATIENCE = { closed: 5_000, unrouted: 10_000 };

/** Waits until the port leads somewhere. Returns what could not be checked, if anything. */
export async function checkRaw({
  client,
  exposure,
  endpoint: { protocol, port },
  address,
}: Trial): Promise<string | undefined> {
  if (protocol === 'udp') return 'Its engine is ready. UDP has no handshake by which to try the port.';
  for await (const waited of attempts(client.signal)) {
    const outcome = await probeTcp({ address, port }, client.signal);
    client.signal?.throwIfAborted();
    if (outcome.kind !== 'reply') {
      if (waited > PATIENCE.closed)
        return `Its engine is ready, but ${address} port ${port} can't be reached from here (${outcome.reason}).`;
    } else if (!portDriverOf(exposure.l4!).isUnrouted?.(outcome.body)) {
      return undefined;
    } else if (waited > PATIENCE.unrouted) break;
  }
  return 'The port answers as an HTTP server, which may be the engine, or the router without a route.';
}

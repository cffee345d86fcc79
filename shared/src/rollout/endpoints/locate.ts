import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { recordFor } from '../../routing/dns.ts';
import { isLocalName } from '../../routing/hosts.ts';

export interface Location {
  /** Where to try it. Absent if nothing is known. */
  address?: string;
  /** Which record is missing or wrong. */
  fault?: string;
}

export interface Expectation {
  /** The record that should cover the host: itself, or a wildcard. */
  record: string;
  isPublishedLater: boolean;
  /** The load balancer's addresses. With `wait`, it gets time to have some. */
  addresses(wait: boolean): Promise<string[]>;
}

const LOOKUP_TIMEOUT = 3_000;

/** Compares a host's DNS with the load balancer's addresses. */
export async function locate(host: string, expected: Expectation): Promise<Location> {
  // Browsers and curl do the same, whatever the resolver says.
  if (isLocalName(host)) return { address: '127.0.0.1' };
  if (isIP(host)) return { address: host };
  const [actual, present] = await Promise.all([resolve(host), expected.addresses(false)]);
  const addresses = present.length || actual.length ? present : await expected.addresses(true);
  const wanted = (await Promise.all(addresses.map(resolve))).flat();
  if (actual.length && !wanted.length) return { address: actual[0] };
  const agreed = actual.find((address) => wanted.includes(address));
  if (agreed) return { address: agreed };
  const record = recordFor(expected.record, addresses[0]);
  if (actual.length) {
    const fault = `${host} resolves to ${actual[0]}, not to the load balancer. Unless a proxy stands between, the DNS record should be: ${record}.`;
    return { address: wanted[0], fault };
  }
  if (addresses.includes(host)) return { fault: `The load balancer's name ${host} does not resolve yet.` };
  const lack = expected.isPublishedLater ? 'external-dns has yet to publish this record' : 'This DNS record is missing';
  return { address: wanted[0], fault: `${host} does not resolve. ${lack}: ${record}.` };
}

async function resolve(name: string): Promise<string[]> {
  const found = await Promise.race([
    lookup(name, { all: true }).catch(() => []),
    sleep(LOOKUP_TIMEOUT, [], { ref: false }),
  ]);
  // Many runners have no route for IPv6.
  return found.sort((a, b) => a.family - b.family).map(({ address }) => address);
}

import { isIP } from 'node:net';
import type { ExposureSettings } from '../config/exposure-settings.ts';

/** external-dns has changed its prefix, and each version reads only one. */
const PREFIXES = ['external-dns.alpha.kubernetes.io', 'external-dns.kubernetes.io'];

/**
 * external-dns takes a route's hosts by itself, and drops their records with the route. Under a wildcard record it is
 * told to pass the route by.
 */
export function dnsAnnotations({ dns }: Pick<ExposureSettings, 'dns'>, hostname?: string): Record<string, string> {
  const values = dns === 'wildcard' ? { controller: 'none' } : { ttl: '60', ...(hostname && { hostname }) };
  return Object.fromEntries(
    PREFIXES.flatMap((prefix) => Object.entries(values).map(([key, value]) => [`${prefix}/${key}`, value])),
  );
}

/** The record that leads a name to an address, as a zone file has it. */
export function recordFor(name: string, address: string | undefined): string {
  if (!address) return `${name} A (the load balancer's address, once it has one)`;
  const version = isIP(address);
  return `${name} ${version === 4 ? 'A' : version === 6 ? 'AAAA' : 'CNAME'} ${address}`;
}

// Apart from the schemas, which a run loads only while its first requests are under way.
import type { ExposureSettings } from '../config/exposure-settings.ts';

export type Transport = 'tcp' | 'udp';

/** Whether it takes a port of the pool, not a host on the router. */
export function isRaw(protocol: string): protocol is Transport {
  return protocol === 'tcp' || protocol === 'udp';
}

export function hasHostCertificates({ tls }: Pick<ExposureSettings, 'tls'>): boolean {
  return tls.mode === 'cert-manager' || tls.mode === 'supplied';
}

/** The milliseconds that the router may take to act on a change. */
export function routerDelayOf({ routerDelay }: ExposureSettings): number {
  return routerDelay.chosen ?? routerDelay.found;
}

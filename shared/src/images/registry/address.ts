import { isIP } from 'node:net';
import { InputError } from '../../model/errors.ts';

const MIRRORS = 'SLIPWAY_REGISTRY_MIRRORS';
const PRIVATE_ADDRESS = /^(10|127|192\.168|172\.(1[6-9]|2\d|3[01]))\.|^::1$/;

/** The mirror that stands in for a registry: a URL, or `none` if the registry is not to be asked at all. */
export function mirrorOf(registry: string): string | undefined {
  const mirrors = new Map<string, string>();
  for (const entry of process.env[MIRRORS]?.split(/[\s,]+/).filter(Boolean) ?? []) {
    const [, host, mirror] = /^([^=]+)=(none|https?:\/\/.+)$/.exec(entry) ?? [];
    if (!host || !mirror || (mirror !== 'none' && !URL.canParse(mirror)))
      throw new InputError(`${MIRRORS} must list entries such as docker.io=https://mirror.example.com, or *=none.`);
    mirrors.set(host, mirror.replace(/\/$/, ''));
  }
  return mirrors.get(registry) ?? (isLocal(registry) ? undefined : mirrors.get('*'));
}

/** Whether a registry is named by a loopback or private address. Only such a one may speak plain HTTP. */
export function isLocal(registry: string): boolean {
  const hostname = registry.replace(/:\d+$/, '').replace(/^\[|\]$/g, '');
  return /^localhost:|\.localhost(:|$)/.test(registry) || (isIP(hostname) > 0 && PRIVATE_ADDRESS.test(hostname));
}

export function apiOrigin(registry: string): string {
  return `https://${registry === 'docker.io' ? 'registry-1.docker.io' : registry}`;
}

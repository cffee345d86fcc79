import { createHmac } from 'node:crypto';
import type { Endpoint } from '../model/environment.ts';
import { digest, type Target } from '../kube/names.ts';
import type { Settings } from '../config/settings.ts';
import { hasHostCertificates, type ExposureSettings } from '../config/exposure-settings.ts';

export type Access = NonNullable<Endpoint['access']>;

/** The name under which an environment keeps the token of its gate. */
export const OWN_TOKEN = 'access-token';

const MAX_LABEL = 63;

/** A certificate per host lands in public logs, and an unlisted name with it. */
export function defaultAccess(exposure: ExposureSettings): Access {
  return exposure.access ?? (hasHostCertificates(exposure) ? 'token' : 'unlisted');
}

/** One label under the domain. A config chooses only its start, so it can't spell another environment's host. */
export function hostOf(start: string, access: Access, target: Target, { salt, exposure }: Settings): string {
  const end =
    access === 'public'
      ? target.id.slice(0, 10)
      : createHmac('sha256', salt).update(`host ${target.id} ${start}`).digest('hex').slice(0, 16);
  const readable = `${start}-${target.slug}`;
  const room = MAX_LABEL - end.length - 1;
  const fitted =
    readable.length <= room ? readable : `${readable.slice(0, room - 7).replace(/-+$/, '')}-${digest(start, 6)}`;
  return `${fitted}-${end}.${exposure.domain}`;
}

export function isLocalName(host: string): boolean {
  return /(^|\.)localhost$/.test(host);
}

export function authority(host: string, port: number): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

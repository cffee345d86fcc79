import type { ExposureSettings, L4Settings } from '../config/exposure-settings.ts';
import { GATE_HOST } from '../config/reserved-hosts.ts';
import { literal, type Validation } from '../kube/admission.ts';

// Parts in CEL that the routers' admission policies share.

/** Controllers paste a path into a rule, where a quote could end it and name another host. */
export function isPlainPath(value: string): string {
  return `${value}.matches('^/[-A-Za-z0-9_./]*$')`;
}

/** Sign-ins return to the shared gate's own host, so no preview may take that. */
export function isOwnHost(value: string, { domain }: ExposureSettings): string {
  return `${value}.matches(${literal(`^[-a-z0-9]+[.]${domain.replaceAll('.', '[.]')}$`)}) && ${value} != ${literal(`${GATE_HOST}.${domain}`)}`;
}

export function ownHostsOnly(expression: string, { domain }: ExposureSettings): Validation {
  return { expression, message: `A preview may only use hosts one label under ${domain}.` };
}

export function isInPool(value: string, { from, to }: L4Settings): string {
  return `${value} >= ${from} && ${value} <= ${to}`;
}

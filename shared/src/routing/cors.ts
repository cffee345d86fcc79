import { parseDuration } from '../model/duration.ts';
import type { PlanContext } from '../config/context.ts';
import { holdsSecret, replaceReferences } from '../config/references.ts';
import type { EndpointConfig } from '../config/expose.ts';
import { type ExposeSpec, type HostEndpoint, refusal } from './hosts.ts';

/** With exact origins, and `maxAge` in seconds. */
export type Cors = Omit<NonNullable<EndpointConfig['cors']>, 'maxAge'> & { maxAge: number };

const ORIGIN = /^https?:\/\/[a-z0-9]([-a-z0-9.]*[a-z0-9])?(:\d+)?$/;

export function corsOf(
  spec: ExposeSpec,
  { name, config: { cors } }: HostEndpoint,
  context: PlanContext,
): Cors | undefined {
  if (!cors) return undefined;
  const refuse = (message: string): Error => refusal(spec, [name, 'cors'], message);
  const origins = cors.origins.map((written) => {
    if (holdsSecret(written)) throw refuse("can't hold a secret: every browser is told the origins.");
    const text = replaceReferences(written, context.valueOf);
    const origin = URL.canParse(text) ? new URL(text).origin : text;
    if (origin === '*' || ORIGIN.test(origin)) return origin;
    throw refuse(`has the origin ${JSON.stringify(text)}. Write it as https://acme.example, or "*" for any.`);
  });
  const isOpen = origins.includes('*');
  if (isOpen && cors.credentials)
    throw refuse('can\'t allow credentials from "*": browsers refuse that. Name the origins.');
  const maxAge = Math.ceil(parseDuration(cors.maxAge, `expose.${name}.cors.maxAge`) / 1000);
  return { ...cors, origins: isOpen ? ['*'] : [...new Set(origins)], maxAge };
}

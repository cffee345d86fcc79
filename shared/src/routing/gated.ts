import { planGate } from '../chains/gate.ts';
import type { KubeObject } from '../kube/object.ts';
import type { PlanContext } from '../config/context.ts';
import { holdsSecret, replaceReferences } from '../config/references.ts';
import type { Backend } from './backends.ts';
import { OWN_TOKEN } from './hosts.ts';
import { type ExposeSpec, refusal, type Site } from './sites.ts';

export type Backends = Record<string, Backend>;

/** It travels in a header, a cookie and a query, and nothing limits guesses. */
const TOKEN = /^[\w.~+/=-]{16,256}$/;

/** Puts the gate in place of each gated endpoint's backend, so that neither a route nor an open port leads past it. */
export function gate(
  spec: ExposeSpec,
  sites: Site[],
  backends: Backends,
  context: PlanContext,
): { objects: KubeObject[]; backends: Backends } {
  const secure = context.settings.exposure.tls.mode !== 'none';
  const doors = sites
    .filter(({ access }) => access === 'token')
    .flatMap((site) => {
      const token = tokenOf(spec, site, context);
      return site.members.map(({ name }) => {
        const { service, port } = backends[name]!;
        return { name, service, port, token, secure };
      });
    });
  if (!doors.length) return { objects: [], backends };
  const { objects, selector, ports } = planGate(doors, context);
  const gated = doors.map(({ name }): [string, Backend] => [
    name,
    { ...backends[name]!, selector, targetPort: ports[name]!, isListed: false },
  ]);
  return { objects, backends: { ...backends, ...Object.fromEntries(gated) } };
}

/** One for the whole host, as a browser has one cookie for it. */
function tokenOf(spec: ExposeSpec, { members }: Site, context: PlanContext): string {
  const [first, ...others] = members.filter(({ config }) => config.token !== undefined);
  if (!first) return context.valueOf(OWN_TOKEN);
  const refuse = (message: string): Error => refusal(spec, [first.name, 'token'], message);
  const written = first.config.token!;
  const rival = others.find(({ config }) => config.token !== written);
  if (rival) throw refuse(`differs from expose.${rival.name}.token on the same host. A host has one token.`);
  if (!holdsSecret(written)) throw refuse('must come from a secret, as in ${{ secrets.PREVIEW_TOKEN }}.');
  const token = replaceReferences(written, context.valueOf).trim();
  if (!TOKEN.test(token)) throw refuse('must be 16 to 256 letters, digits or any of _.~+/=-. Is the secret set?');
  return token;
}

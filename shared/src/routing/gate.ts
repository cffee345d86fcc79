import { planGate } from '../chains/gate.ts';
import type { KubeObject } from '../kube/object.ts';
import type { PlanContext } from '../config/context.ts';
import { holdsSecret, replaceReferences } from '../config/references.ts';
import type { ServiceBackend } from './backends.ts';
import { type ExposeSpec, OWN_TOKEN, refusal, type VirtualHost } from './hosts.ts';

export type ServiceBackends = Record<string, ServiceBackend>;

/** It travels in a header, a cookie and a query, and nothing limits guesses. */
const TOKEN = /^[\w.~+/=-]{16,256}$/;

/** Puts the gate in place of each gated endpoint's backend, so that neither a route nor an open port leads past it. */
export function gate(
  spec: ExposeSpec,
  hosts: VirtualHost[],
  backends: ServiceBackends,
  context: PlanContext,
): { objects: KubeObject[]; backends: ServiceBackends } {
  const secure = context.settings.exposure.tls.mode !== 'none';
  const doors = hosts
    .filter(({ access }) => access === 'token')
    .flatMap((host) => {
      const token = tokenOf(spec, host, context);
      return host.members.map(({ name }) => {
        const { service, port } = backends[name]!;
        return { name, service, port, token, secure };
      });
    });
  if (!doors.length) return { objects: [], backends };
  const { objects, selector, ports } = planGate(doors, context);
  const gated = doors.map(({ name }): [string, ServiceBackend] => [
    name,
    { ...backends[name]!, selector, targetPort: ports[name]!, isListed: false },
  ]);
  return { objects, backends: { ...backends, ...Object.fromEntries(gated) } };
}

/** One for the whole host, as a browser has one cookie for it. */
function tokenOf(spec: ExposeSpec, { members }: VirtualHost, context: PlanContext): string {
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

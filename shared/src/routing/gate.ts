import { planGate } from '../chains/gate.ts';
import type { KubeObject } from '../kube/object.ts';
import type { PlanContext } from '../config/context.ts';
import { isGated } from '../model/environment.ts';
import { planAccess } from './access.ts';
import type { ServiceBackend } from './backends.ts';
import type { ExposeSpec, VirtualHost } from './hosts.ts';
import { passesGate } from './shared-gate.ts';

export type ServiceBackends = Record<string, ServiceBackend>;

/** Puts a gate of the environment's own in place of each gated endpoint's backend, so that neither a route nor an open port leads past it. */
export function gate(
  spec: ExposeSpec,
  hosts: VirtualHost[],
  backends: ServiceBackends,
  context: PlanContext,
): { objects: KubeObject[]; backends: ServiceBackends } {
  const doors = hosts
    .filter((host) => isGated(host) && !passesGate(host, context))
    .flatMap(({ hostname, members }) =>
      members.map(({ name }) => {
        const { service, port } = backends[name]!;
        return { name, service, port, hostname };
      }),
    );
  if (!doors.length) return { objects: [], backends };
  const { objects, selector, ports } = planGate(doors, planAccess(spec, hosts, context), context);
  const gated = doors.map(({ name }): [string, ServiceBackend] => [
    name,
    { ...backends[name]!, selector, targetPort: ports[name]!, isListed: false },
  ]);
  return { objects, backends: { ...backends, ...Object.fromEntries(gated) } };
}

import type { KubeObject } from '../kube/object.ts';
import type { PlanContext } from '../config/context.ts';
import { portFor } from './placement/names.ts';
import { planStandalone, proxyCode, selectorOf } from './placement/proxy-pod.ts';
import type { PreviewAccess } from '../model/access.ts';
import { ADMIN_PORT } from '../model/proxy.ts';

const NAME = 'slipway-gate';

/** An endpoint that asks for a token. */
interface Door {
  name: string;
  service: string;
  port: number;
  hostname: string;
}

/** One proxy for all of an environment's doors, with a port for each that serves HTTP/1.1 and HTTP/2. */
export function planGate(
  doors: Door[],
  access: PreviewAccess,
  context: PlanContext,
): { objects: KubeObject[]; selector: Record<string, string>; ports: Record<string, number> } {
  const taken = new Set([ADMIN_PORT]);
  const ports = Object.fromEntries(doors.map(({ name }) => [name, portFor(name, taken)]));
  const listeners = doors.map(({ name, service, port, hostname }) => ({
    port: ports[name]!,
    upstream: { host: service, port },
    elements: [],
    gate: hostname,
  }));
  const objects = [proxyCode(), ...planStandalone(NAME, { elements: {}, listeners, access }, context)];
  return { objects, selector: selectorOf(NAME), ports };
}

import type { V1ServicePort } from '@kubernetes/client-node';
import { slugOf } from '../kube/names.ts';
import type { KubeObject } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { LABEL } from '../kube/labels.ts';
import { ADDRESS_OF } from '../kube/workloads.ts';
import type { Engine } from '../config/engine.ts';

export function portsOf({ ports }: Engine): V1ServicePort[] {
  const unique = new Map<string, V1ServicePort>();
  for (const [name, { port, protocol }] of Object.entries(ports)) {
    if (!unique.has(port + protocol)) unique.set(port + protocol, { name, port, protocol: protocol.toUpperCase() });
  }
  return [...unique.values()];
}

/** A Service with the engine's name, and one for each alias. */
export function planServices(name: string, engine: Engine): KubeObject[] {
  const ports = portsOf(engine);
  if (engine.kind === 'job' && !ports.length) return [];
  const service = (serviceName: string, isHeadless: boolean): KubeObject => ({
    ...TYPES.service,
    metadata: { name: serviceName },
    spec: {
      selector: { [LABEL.engine]: name },
      clusterIP: isHeadless ? 'None' : undefined,
      ports: ports.length ? ports : undefined,
      publishNotReadyAddresses: engine.pod?.publishEarly || undefined,
    },
  });
  const isHeadless = engine.anyPort || !ports.length;
  const names = new Set([name, ...engine.aliases.filter(isServiceName)]);
  return [
    ...[...names].map((each) => service(each, isHeadless)),
    ...(hostAliasOf(name, engine) ? [service(addressName(name), false)] : []),
  ];
}

/** Names that the cluster's DNS can't serve, such as `my_db`, go in every pod's hosts file. */
export function hostAliasOf(name: string, engine: Engine): { ip: string; hostnames: string[] } | undefined {
  const hostnames = engine.aliases.filter((alias) => !isServiceName(alias));
  return hostnames.length && Object.keys(engine.ports).length
    ? { ip: ADDRESS_OF + addressName(name), hostnames }
    : undefined;
}

function addressName(engine: string): string {
  return `${slugOf(engine, 50)}-address`;
}

function isServiceName(name: string): boolean {
  return /^[a-z]([-a-z0-9]*[a-z0-9])?$/.test(name);
}

import type { V1Service, V1ServicePort } from '@kubernetes/client-node';
import type { ObjectRef, Raw } from '../../kube/object.ts';
import { TYPES } from '../../kube/resources.ts';
import { LABEL, MANAGER } from '../../kube/labels.ts';
import { dnsAnnotations } from '../dns.ts';
import type { Transport } from '../../config/expose.ts';
import type { ExposureSettings, L4Settings } from '../../config/exposure-settings.ts';

// The shared Service is the only record of who has which port: a port's name holds its owner's id, and an annotation
// the rest. A port without both is someone else's.

export type SharedService = Raw<V1Service>;

export interface Port {
  protocol: Transport;
  port: number;
}

/** A port that an environment holds, for one of its endpoints. */
export interface Holding extends Port {
  id: string;
  namespace: string;
  /** Of the namespace, which tells an environment from an earlier one of its name. */
  uid?: string;
  endpoint: string;
}

/** A port of the pool that is in use, but not by an environment. */
export interface OccupiedPort extends Port {
  by: string;
}

export const HOLDER_PREFIX = 'ports.slipway.dev/';
/** A LoadBalancer Service can't be without ports. No pod has a port of this name, so it leads nowhere. */
export const IDLE_PORT = { name: 'slipway-idle', protocol: 'TCP', port: 9, targetPort: 'slipway-idle' };

export function serviceRef({ namespace, service }: L4Settings): ObjectRef {
  return { ...TYPES.service, namespace, name: service };
}

/** The name that stands for the Service's address. */
export function serviceHost({ l4, domain }: ExposureSettings): string {
  return l4!.host ?? `${l4!.service}.${domain}`;
}

export function sharedServiceAnnotations(exposure: ExposureSettings): Record<string, string> {
  return {
    ...(exposure.dns === 'external-dns' && dnsAnnotations(exposure, serviceHost(exposure))),
    ...exposure.l4!.annotations,
  };
}

/** Such as `tcp-20000`: tells the ports of the pool apart, in names and in maps. */
export function portKey({ protocol, port }: Port): string {
  return `${protocol}-${port}`;
}

export function describePort({ protocol, port }: Port): string {
  return `${port}/${protocol}`;
}

export function holdingsOf(service: SharedService | undefined): Holding[] {
  return (service?.spec?.ports ?? []).flatMap((entry) => holdingOf(service!, entry) ?? []);
}

export function occupiedOn(service: SharedService | undefined): OccupiedPort[] {
  return foreignPorts(service).map((entry) => ({
    ...portOf(entry),
    by: `the port "${entry.name}" of the Service ${service!.metadata.namespace}/${service!.metadata.name}`,
  }));
}

/** The Service with exactly these holdings and all that isn't ours, or nothing if it has no reason to exist. */
export function withHoldings(
  current: SharedService | undefined,
  holdings: Holding[],
  exposure: ExposureSettings,
): SharedService | undefined {
  const l4 = exposure.l4!;
  const present = new Map(current?.spec?.ports?.map((entry) => [entry.name, entry]));
  const ours = holdings.map((holding) => {
    const name = `${portKey(holding)}-${holding.id}`;
    // The target is the router's port, which has the same number, and never the engine's.
    return (
      present.get(name) ?? {
        name,
        protocol: holding.protocol.toUpperCase(),
        port: holding.port,
        targetPort: holding.port,
      }
    );
  });
  const ports: V1ServicePort[] = [...foreignPorts(current), ...ours].sort(
    (a, b) => a.port - b.port || portOf(a).protocol.localeCompare(portOf(b).protocol),
  );
  if (!ports.length) {
    if (!current || !l4.keep) return undefined;
    ports.push(present.get(IDLE_PORT.name) ?? IDLE_PORT);
  }
  const annotations = {
    ...Object.fromEntries(
      Object.entries(current?.metadata.annotations ?? {}).filter(([key]) => !key.startsWith(HOLDER_PREFIX)),
    ),
    ...sharedServiceAnnotations(exposure),
    ...Object.fromEntries(
      holdings.map(({ namespace, uid, endpoint, ...port }) => [
        HOLDER_PREFIX + portKey(port),
        `${namespace} ${endpoint} ${uid}`,
      ]),
    ),
  };
  const labels = { ...current?.metadata.labels, [LABEL.managedBy]: MANAGER };
  return {
    ...current,
    ...TYPES.service,
    metadata: {
      ...current?.metadata,
      name: l4.service,
      namespace: l4.namespace,
      labels,
      annotations: Object.keys(annotations).length ? annotations : undefined,
    },
    spec: { ...current?.spec, type: 'LoadBalancer', selector: l4.selector, ports },
  };
}

function holdingOf(service: SharedService, entry: V1ServicePort): Holding | undefined {
  const port = portOf(entry);
  const id = new RegExp(`^${portKey(port)}-([0-9a-f]{32})$`).exec(entry.name ?? '')?.[1];
  const [namespace, endpoint, uid] = service.metadata.annotations?.[HOLDER_PREFIX + portKey(port)]?.split(' ') ?? [];
  return id && namespace && endpoint ? { ...port, id, namespace, endpoint, uid } : undefined;
}

function foreignPorts(service: SharedService | undefined): V1ServicePort[] {
  return (service?.spec?.ports ?? []).filter((entry) => entry.name !== IDLE_PORT.name && !holdingOf(service!, entry));
}

function portOf({ protocol = 'TCP', port }: V1ServicePort): Port {
  return { protocol: protocol.toLowerCase() as Transport, port };
}

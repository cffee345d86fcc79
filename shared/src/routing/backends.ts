import type { V1Service, V1ServicePort } from '@kubernetes/client-node';
import type { KubeObject, Raw } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import type { EndpointConfig } from '../config/expose.ts';
import { type ExposeSpec, refusal } from './hosts.ts';

/** The pods that answer for an endpoint. */
export interface ServiceBackend {
  service: string;
  port: number;
  protocol: 'TCP' | 'UDP';
  selector: Record<string, string>;
  targetPort: number | string;
  /** Whether the Service lists the port. A router can use only one that does. */
  isListed: boolean;
}

export type Services = Map<string, Raw<V1Service>>;

export function servicesIn(objects: KubeObject[]): Services {
  return new Map(objects.filter((object) => isType(object, TYPES.service)).map((one) => [one.metadata.name, one]));
}

export function backendOf(spec: ExposeSpec, name: string, config: EndpointConfig, services: Services): ServiceBackend {
  const { service = name, port } = config;
  const found = services.get(service)?.spec;
  if (!found) {
    const known = [...services.keys()].filter((other) => !other.startsWith('slipway-'));
    const choice = known.length ? `There are: ${known.slice(0, 20).join(', ')}.` : 'There is none.';
    throw refusal(spec, [name, 'service'], `is ${JSON.stringify(service)}, which is no engine or Service. ${choice}`);
  }
  const { selector = {}, ports = [], clusterIP, type } = found;
  if (type === 'ExternalName' || !Object.keys(selector).length) {
    throw refusal(
      spec,
      [name, 'service'],
      `is "${service}", which selects no pods. Only an environment's own can be exposed.`,
    );
  }
  const protocol = config.protocol === 'udp' ? 'UDP' : 'TCP';
  const listed = ports.find((one) => (one.protocol ?? 'TCP') === protocol && [one.port, one.name].includes(port));
  if (listed) {
    return {
      service,
      port: listed.port,
      protocol,
      selector,
      targetPort: listed.targetPort ?? listed.port,
      isListed: true,
    };
  }
  if (clusterIP === 'None' && !ports.length && typeof port === 'number') {
    return { service, port, protocol, selector, targetPort: port, isListed: false };
  }
  const choice = ports.length ? `It has: ${ports.map(describePort).join(', ')}.` : 'It names none, so give a number.';
  throw refusal(spec, [name, 'port'], `is ${port}, and ${service} has no such ${protocol} port. ${choice}`);
}

function describePort({ name, port, protocol }: V1ServicePort): string {
  return `${port}${protocol === 'UDP' ? '/udp' : ''}${name ? ` (${name})` : ''}`;
}

/** A Service of Slipway's own to the same pods, for what a router can't do with the repository's. */
export function serviceFor(
  name: string,
  backend: ServicePort & Pick<ServiceBackend, 'selector'>,
  { isGrpc = false, annotations = {} }: { isGrpc?: boolean; annotations?: Record<string, string> } = {},
): KubeObject {
  return {
    ...TYPES.service,
    metadata: { name, ...(Object.keys(annotations).length > 0 && { annotations }) },
    spec: { selector: backend.selector, ports: [servicePortOf(backend, isGrpc)] },
  };
}

type ServicePort = Pick<ServiceBackend, 'port' | 'targetPort'> & Partial<Pick<ServiceBackend, 'protocol'>>;

export function servicePortOf({ port, protocol = 'TCP', targetPort }: ServicePort, isGrpc: boolean): V1ServicePort {
  return { name: 'exposed', port, protocol, targetPort, ...(isGrpc && { appProtocol: 'kubernetes.io/h2c' }) };
}

import type { V1ServicePort } from '@kubernetes/client-node';
import type { KubeObject } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import { selects, type Service } from '../../kube/services.ts';
import { LABEL } from '../../kube/labels.ts';
import { containersOf, podSpecOf, replicasOf, templateOf } from '../../kube/workloads.ts';
import { suggest } from '../../config/problems.ts';
import { type Chain, refusal } from '../chain.ts';

/** What a chain's `server` stands for. */
export interface Server {
  service: Service;
  /** The Service and the others that lead to the same pods, such as an engine's aliases. */
  services: Service[];
  workloads: KubeObject[];
}

const HTTP_LIKE = /(^|[-/])(https?|http2|h2c|grpc|web|api|rest|ws)($|[-\d])/;
const ENCRYPTED = /(^|[-/])(https|tls|wss|grpcs)($|-)/;

export function isTcp({ protocol = 'TCP' }: V1ServicePort): boolean {
  return protocol === 'TCP';
}

function leadsTo(service: Service, workload: KubeObject): boolean {
  const template = templateOf(workload);
  return (
    template !== undefined && selects(service, { ...template.metadata?.labels, [LABEL.engine]: workload.metadata.name })
  );
}

/** Whether every port of `other` leads where the same port of `service` does. */
export function hasPortsOf(service: Service, other: Service): boolean {
  const waysOf = ({ spec }: Service): string[] =>
    (spec?.ports ?? []).map(({ port, targetPort = port, protocol = 'TCP' }) => `${port} ${targetPort} ${protocol}`);
  return waysOf(other).every((way) => waysOf(service).includes(way));
}

function servicesIn(objects: KubeObject[]): Service[] {
  return objects.filter((object) => isType(object, TYPES.service));
}

function workloadNamed(name: string, objects: KubeObject[]): KubeObject | undefined {
  return objects.find((object) => object.metadata.name === name && templateOf(object));
}

function unknown(chain: Chain, key: 'client' | 'server', objects: KubeObject[]): Error {
  const names = objects.filter((object) => templateOf(object) || isType(object, TYPES.service));
  const choice = suggest(chain[key]!, [...new Set(names.map(({ metadata }) => metadata.name))]);
  return refusal(chain.site, [key], `is "${chain[key]}", which is no engine or Service.${choice}`);
}

export function findServer(chain: Chain, objects: KubeObject[]): Server {
  const all = servicesIn(objects);
  const engine = workloadNamed(chain.server, objects);
  const leading = all.filter((one) => engine && leadsTo(one, engine));
  const service =
    all.find(({ metadata }) => metadata.name === chain.server) ??
    leading.find(({ spec }) => spec?.clusterIP !== 'None') ??
    leading[0];
  if (!service && !engine) throw unknown(chain, 'server', objects);
  if (!service) throw refusal(chain.site, ['server'], `is "${chain.server}", to which no Service leads`);
  const workloads = objects.filter((object) => leadsTo(service, object));
  if (!workloads.length)
    throw refusal(chain.site, ['server'], `is "${chain.server}", a Service that selects no engine of this environment`);
  const isAlias = (other: Service): boolean =>
    objects.every((object) => leadsTo(other, object) === workloads.includes(object)) &&
    // A headless twin is there to find single pods, and stays as it is.
    (other.spec?.clusterIP !== 'None' || service.spec?.clusterIP === 'None');
  return { service, services: [service, ...all.filter((other) => other !== service && isAlias(other))], workloads };
}

export function findClients(chain: Chain, objects: KubeObject[]): KubeObject[] {
  const engine = workloadNamed(chain.client!, objects);
  const service = servicesIn(objects).find(({ metadata }) => metadata.name === chain.client);
  const workloads = engine ? [engine] : objects.filter((object) => service && leadsTo(service, object));
  if (!workloads.length) throw unknown(chain, 'client', objects);
  return workloads;
}

/** The numbers of the ports that a chain covers. */
export function findPorts(chain: Chain, { service }: Server): number[] {
  const { port, server, site } = chain;
  const ports = service.spec?.ports?.filter(isTcp) ?? [];
  const choice = `It has: ${ports.map(({ name, port }) => `${port}${name ? ` (${name})` : ''}`).join(', ')}`;
  const named = ports.find((one) => one.port === port || (port !== undefined && one.name === port));
  if (named) return [named.port];
  if (typeof port === 'number' && service.spec?.clusterIP === 'None') return [port];
  if (!ports.length)
    throw refusal(
      site,
      ['server'],
      `is "${server}", which lists no TCP port. Give the chain a "port", or the engine "ports"`,
    );
  if (port !== undefined) throw refusal(site, ['port'], `is ${port}, and ${server} has no such TCP port. ${choice}`);
  const hintOf = ({ appProtocol, name }: V1ServicePort): string => appProtocol ?? name ?? '';
  const plain = ports.filter((one) => !ENCRYPTED.test(hintOf(one)));
  const likely = ports.length === 1 ? plain : plain.filter((one) => HTTP_LIKE.test(hintOf(one)));
  if (likely.length) return likely.map((one) => one.port);
  throw refusal(
    site,
    ['server'],
    `is "${server}", and no name says which of its ports is HTTP or gRPC without TLS. ${choice}. Give the chain a "port"`,
  );
}

/** The number on which a workload's pods serve a Service's port. */
export function targetOf({ port, targetPort = port }: V1ServicePort, workload: KubeObject): number | undefined {
  if (typeof targetPort === 'number') return targetPort;
  const declared = containersOf(podSpecOf(workload)!).flatMap(({ ports }) => ports ?? []);
  return declared.find(({ name }) => name === targetPort)?.containerPort;
}

/** The ports on which a workload is known to listen. */
export function portsInUse(workload: KubeObject, objects: KubeObject[]): Set<number> {
  const declared = containersOf(podSpecOf(workload)!).flatMap(({ ports = [], readinessProbe: probe }) => [
    ...ports.map(({ containerPort }) => containerPort),
    probe?.httpGet?.port ?? probe?.tcpSocket?.port ?? probe?.grpc?.port,
  ]);
  const served = servicesIn(objects)
    .filter((service) => leadsTo(service, workload))
    .flatMap(({ spec }) => spec?.ports?.map((port) => targetOf(port, workload)) ?? []);
  return new Set([...declared, ...served].filter((port) => typeof port === 'number'));
}

/** Whether at most one pod runs for these workloads. */
export function isSingle([workload, ...others]: KubeObject[]): boolean {
  const { kind, spec } = workload!;
  const { parallelism = 1 } = spec as { parallelism?: number };
  return !others.length && !['DaemonSet', 'CronJob'].includes(kind) && replicasOf(workload!) <= 1 && parallelism <= 1;
}

import type { V1ServicePort } from '@kubernetes/client-node';
import { type KubeObject, keyOf } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import type { Service } from '../../kube/services.ts';
import type { PlanContext } from '../../config/context.ts';
import { ADDRESS_OF, podSpecOf, replicasOf } from '../../kube/workloads.ts';
import { refusal } from '../chain.ts';
import { configureElement } from '../element-config.ts';
import type { Place } from '../optimise.ts';
import { ADMIN_PORT, type Address, type ElementConfig } from '../../model/proxy.ts';
import { hasPortsOf, isTcp, portsInUse, type Server, targetOf } from './ends.ts';
import type { Link } from './links.ts';
import { loopbackFor, nameOf, portFor } from './names.ts';
import { addSidecar, planStandalone, proxyCode, type ProxySetup, selectorOf } from './proxy-pod.ts';

/** What a Service leads to. */
interface Way {
  selector: Record<string, string>;
  ports: V1ServicePort[];
}

type Elements = Record<string, ElementConfig>;

/**
 * Leads calls through proxies with Services and hosts files alone, which need no privilege. Each link is built from
 * the server backwards: every stop takes the way behind it and gives the way to itself. It changes `objects` in place.
 */
export class Wiring {
  /** For a workload's key, those of the waypoints that must be ready before it starts. */
  readonly waits = new Map<string, string[]>();
  readonly #objects: KubeObject[];
  readonly #context: PlanContext;
  readonly #added: KubeObject[] = [];
  readonly #sidecars = new Map<KubeObject, ProxySetup>();

  constructor(objects: KubeObject[], context: PlanContext) {
    this.#objects = objects;
    this.#context = context;
  }

  /** All the links to one server. */
  connect(server: Server, links: Link[]): void {
    const { selector, ports: listed = [] } = server.service.spec!;
    const unlisted = new Set(links.flatMap(({ chains }) => chains.flatMap(({ ports }) => ports)));
    for (const { port } of listed.filter(isTcp)) unlisted.delete(port);
    const ports = [...listed, ...[...unlisted].map((port) => ({ port }))].map(
      ({ name, port, targetPort = port, protocol, appProtocol }: V1ServicePort) => ({
        name: name ?? `port-${port}`,
        port,
        targetPort,
        protocol,
        appProtocol,
      }),
    );
    const direct = { selector: selector!, ports };
    const common = links.find(({ clients }) => !clients.length);
    const front = common ? this.#waypoint(common, this.#serverSidecar(common, direct), server.workloads) : direct;

    for (const link of links.filter((one) => one !== common)) {
      // One client's chain comes first, and then the chain for everyone.
      const inner = this.#has(link, 'server') ? this.#serverSidecar(link, direct, common) : front;
      this.#redirect(link, this.#waypoint(link, inner, link.clients));
    }
    if (common) for (const service of server.services) this.#repoint(service, common, direct, front);
  }

  /** The objects to add to the environment. */
  finish(): KubeObject[] {
    const secrets = [...this.#sidecars].map(([workload, setup]) =>
      addSidecar(podSpecOf(workload)!, nameOf('proxy', workload.metadata.name), setup, this.#context),
    );
    return [proxyCode(), ...secrets, ...this.#added];
  }

  #has({ chains }: Link, place: Place): boolean {
    return chains.some(({ stops }) => stops.some((stop) => stop.place === place));
  }

  #elements(link: Link | undefined, place: Place, port: V1ServicePort): Elements {
    const entries = (link?.chains ?? [])
      .filter(({ ports }) => isTcp(port) && ports.includes(port.port))
      .flatMap(({ chain, stops }) =>
        stops
          .flatMap((stop) => (stop.place === place ? stop.elements : []))
          .map(
            (element) =>
              [`${chain.name}/${element.name}`, configureElement(chain, element, this.#context.valueOf)] as const,
          ),
      );
    return Object.fromEntries(entries);
  }

  #sidecarOf(workload: KubeObject): ProxySetup {
    if (!this.#sidecars.has(workload)) this.#sidecars.set(workload, { elements: {}, listeners: [] });
    return this.#sidecars.get(workload)!;
  }

  #serverSidecar(link: Link, direct: Way, common?: Link): Way {
    const { service, workloads } = link.server;
    const ports = direct.ports.map((port) => {
      const own = this.#elements(link, 'server', port);
      const isBehind = Object.keys(this.#elements(common, 'waypoint', port)).length > 0;
      const elements = isBehind ? own : { ...own, ...this.#elements(common, 'server', port) };
      if (!isBehind && !Object.keys(elements).length) return port;
      const taken = workloads.flatMap((workload) => [
        ...portsInUse(workload, this.#objects),
        ...this.#sidecarOf(workload).listeners.map((listener) => listener.port),
      ]);
      const targetPort = portFor(`${nameOfLink('server', link)}:${port.port}`, new Set([ADMIN_PORT, ...taken]));
      for (const workload of workloads) {
        const target = targetOf(port, workload);
        if (!target)
          throw refusal(
            link.chains[0]!.chain.site,
            ['server'],
            `leads to the port "${port.targetPort}", which ${workload.metadata.name} does not declare`,
          );
        const upstream = isBehind ? { host: service.metadata.name, port: port.port } : { port: target };
        listen(this.#sidecarOf(workload), { port: targetPort }, upstream, elements);
      }
      return { ...port, targetPort };
    });
    return { ...direct, ports };
  }

  #waypoint(link: Link, behind: Way, waiting: KubeObject[]): Way {
    if (!this.#has(link, 'waypoint')) return behind;
    const name = nameOfLink('waypoint', link);
    const host = this.#addService(nameOfLink('behind', link), behind);
    const setup: ProxySetup = { elements: {}, listeners: [] };
    const taken = new Set([ADMIN_PORT]);
    const ports = behind.ports.map((port) => {
      const targetPort = portFor(String(port.port), taken);
      listen(setup, { port: targetPort }, { host, port: port.port }, this.#elements(link, 'waypoint', port));
      return { ...port, targetPort };
    });
    const isStrong = link.chains.some(({ chain }) => chain.elements.some(({ strong }) => strong.length));
    this.#added.push(...planStandalone(name, setup, this.#context, isStrong));
    for (const key of waiting.map(keyOf))
      this.waits.set(key, [...(this.waits.get(key) ?? []), keyOf({ ...TYPES.deployment, name })]);
    return { selector: selectorOf(name), ports };
  }

  /** Gives the server's names another address in the client's hosts file: its sidecar's, or the next stop's. */
  #redirect(link: Link, next: Way): void {
    const host = this.#addService(nameOfLink('via', link), next);
    const loopback = this.#has(link, 'client') && loopbackFor(link.server.service.metadata.name);
    const { namespace } = this.#context.target;
    const suffixes = ['', `.${namespace}`, `.${namespace}.svc`, `.${namespace}.svc.cluster.local`];
    const names = link.server.services
      .filter((service) => hasPortsOf(link.server.service, service))
      .map(({ metadata }) => metadata.name);
    const isToServer = ({ ip }: { ip: string }): boolean => names.some((name) => ip === ADDRESS_OF + name);
    for (const client of link.clients) {
      const pod = podSpecOf(client)!;
      const aliases = pod.hostAliases ?? [];
      const hostnames = [
        ...names.flatMap((name) => suffixes.map((suffix) => name + suffix)),
        ...aliases.filter(isToServer).flatMap((alias) => alias.hostnames ?? []),
      ];
      pod.hostAliases = [
        { ip: loopback || ADDRESS_OF + host, hostnames },
        ...aliases.filter((alias) => !isToServer(alias)),
      ];
      for (const port of loopback ? next.ports : []) {
        const elements = this.#elements(link, 'client', port);
        listen(
          this.#sidecarOf(client),
          { host: loopback as string, port: port.port },
          { host, port: port.port },
          elements,
        );
      }
    }
  }

  /** Makes one of the server's own Services lead to the chain for everyone. */
  #repoint(service: Service, { server, chains }: Link, direct: Way, front: Way): void {
    const spec = service.spec!;
    const isHeadless = spec.clusterIP === 'None';
    const [workload] = server.workloads as [KubeObject];
    const ports = (isHeadless ? direct.ports : (spec.ports ?? [])).map((port) => {
      const index = direct.ports.findIndex(
        (other) => isTcp(other) === isTcp(port) && targetOf(other, workload) === targetOf(port, workload),
      );
      return index < 0 ? undefined : { ...port, targetPort: front.ports[index]!.targetPort };
    });
    // A waypoint has only the ports of the Service that the chain names.
    if (front.selector !== direct.selector && ports.includes(undefined)) return;
    if (isHeadless && isType(workload, TYPES.statefulSet) && replicasOf(workload) > 1)
      throw refusal(
        chains[0]!.chain.site,
        ['server'],
        `is a headless Service, whose callers choose a pod of ${workload.metadata.name} themselves. Name a "client", or a Service with an address`,
      );
    if (isHeadless) delete spec.clusterIP;
    spec.selector = front.selector;
    spec.ports = ports.map((port, index) => port ?? spec.ports![index]!);
  }

  #addService(name: string, { selector, ports }: Way): string {
    this.#added.push({ ...TYPES.service, metadata: { name }, spec: { selector, ports } });
    return name;
  }
}

function nameOfLink(role: string, { clients, server }: Link): string {
  return nameOf(role, ...clients.slice(0, 1).map(({ metadata }) => metadata.name), server.service.metadata.name);
}

/** A port without elements passes bytes, whatever its protocol. */
function listen(setup: ProxySetup, address: Address, upstream: Address, elements: Elements): void {
  const keys = Object.keys(elements);
  Object.assign(setup.elements, elements);
  setup.listeners.push({ ...address, upstream, elements: keys.length ? keys : undefined });
}

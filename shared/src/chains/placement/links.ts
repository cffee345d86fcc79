import type { KubeObject } from '../../kube/object.ts';
import type { Service } from '../../kube/services.ts';
import { type Chain, type Element, refusal } from '../chain.ts';
import { optimise, type Place, type Stop } from '../optimise.ts';
import { findClients, findPorts, findServer, hasPortsOf, isSingle, isTcp, portsInUse, type Server } from './ends.ts';

export interface PlacedChain {
  chain: Chain;
  ports: number[];
  stops: Stop[];
  /** Why the client's side runs in a waypoint, if it does. */
  displaced?: string;
}

/** The way from one client, or from everyone, to one server, with the chains on it in the config's order. */
export interface Link {
  /** Empty for everyone. */
  clients: KubeObject[];
  server: Server;
  chains: PlacedChain[];
}

/** Finds each chain's ends, and gives its elements their places. A chain's places depend on no other chain. */
export function findLinks(chains: Chain[], objects: KubeObject[]): Link[] {
  const links: Link[] = [];
  const servers = chains.map((chain) => findServer(chain, objects));
  for (const server of servers) {
    // A Service with other ports, which another chain names, is a server of its own.
    const isTwin = (other: Service): boolean => hasPortsOf(server.service, other) && hasPortsOf(other, server.service);
    server.services = server.services.filter(
      (other) => isTwin(other) || !servers.some(({ service }) => service === other),
    );
  }
  for (const [index, chain] of chains.entries()) {
    const found = servers[index]!;
    const clients = chain.client ? findClients(chain, objects) : [];
    const server = links.find((link) => link.server.services.includes(found.service))?.server ?? found;
    let link = links.find((other) => other.server === server && other.clients[0] === clients[0]);
    if (!link) links.push((link = { clients, server, chains: [] }));
    const ports = findPorts(chain, found);
    checkProto(chain, found, ports);
    link.chains.push({ chain, ports, ...place(chain, link, ports, objects) });
  }
  return links;
}

function checkProto({ elements, methods, selector, site }: Chain, { service }: Server, ports: number[]): void {
  const reader = elements.find(({ effects }) => effects.req.needsBody || effects.resp.needsBody);
  const covered = service.spec?.ports?.filter(({ port }) => ports.includes(port)) ?? [];
  const isGrpc =
    selector.rpc || (covered.length && covered.every(({ name, appProtocol }) => /grpc/.test(`${name} ${appProtocol}`)));
  if (reader && isGrpc && !methods)
    throw refusal(
      site,
      [],
      `needs a "proto": the element ${reader.name} reads gRPC messages, and only the .proto file describes them`,
    );
}

function place(
  chain: Chain,
  { clients, server }: Link,
  ports: number[],
  objects: KubeObject[],
): Pick<PlacedChain, 'stops' | 'displaced'> {
  const listed = server.service.spec?.ports ?? [];
  // A sidecar stands in for the server on the server's own ports, which the client's application must leave free.
  const clash = [...listed.map(({ port }) => port), ...ports].find((port) =>
    clients.some((client) => portsInUse(client, objects).has(port)),
  );
  const hasSidecars = chain.backends.includes('sidecar');
  const hasWaypoint = chain.backends.includes('ambient');
  const single: Record<Place, boolean> = {
    client: clients.length > 0 && (clash !== undefined || isSingle(clients)),
    waypoint: true,
    server: isSingle(server.workloads),
  };
  const allows = ({ side, strong }: Element, at: Place): boolean => {
    if (strong.length && !single[at]) return false;
    if (at === 'waypoint') return hasWaypoint && (side === 'any' || !hasSidecars);
    return hasSidecars && (side === 'any' || side === at) && (at === 'server' || clients.length > 0);
  };
  const stops = optimise(chain.elements, allows, chain.safe);
  if (!stops) {
    const strong = chain.elements.filter((element) => element.strong.length);
    const {
      name,
      strong: [variable],
    } = strong.find(({ side }) => side === 'any' || !single[side]) ?? strong[0]!;
    throw refusal(
      chain.site,
      [],
      `cannot keep "${variable}" of the element ${name} strongly consistent: each replica's sidecar would have a copy of its own. Use "backend: ambient", or one replica`,
    );
  }
  const other = listed.find((port) => !isTcp(port));
  if (other && stops.some((stop) => stop.place !== 'server'))
    throw refusal(
      chain.site,
      ['server'],
      `has the ${other.protocol} port ${other.port}, which a proxy before it would cut off. Put the elements in its own sidecar`,
    );
  if (clash === undefined || stops[0]!.place !== 'client') return { stops };
  return {
    stops: stops.map((stop) => (stop.place === 'client' ? { ...stop, place: 'waypoint' } : stop)),
    displaced: `${chain.client} itself listens on port ${clash}`,
  };
}

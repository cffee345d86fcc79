import type { Target } from '../kube/names.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import { TYPES } from '../kube/resources.ts';
import type { Settings } from '../config/settings.ts';
import { addressesOf, awaitAddresses } from './address.ts';
import { isLocalName } from './hosts.ts';
import { allocatePorts, type AllocatedPort, type PortRequest } from './ports/allocate.ts';
import {
  describePort,
  type Holding,
  holdingsOf,
  occupiedOn,
  type OccupiedPort,
  type Port,
  serviceHost,
  serviceRef,
  type SharedService,
  portKey,
} from './ports/shared-service.ts';
import { changeHoldings, refuseForeign } from './ports/store.ts';
import { isRaw, type Expose } from '../config/expose.ts';
import type { ExposureSettings, L4Settings } from '../config/exposure-settings.ts';
import { withdrawRoutes } from './kinds.ts';
import { portDriverOf } from './routers/index.ts';

/** An environment's ports on the shared Service, by endpoint. */
export type Claims = Record<string, Port & { host: string }>;

type Exposed = Pick<Settings, 'exposure'>;

/** By name. A namespace that is gone has no state. */
type NamespaceStates = Map<string, { uid?: string; isEnding: boolean } | undefined>;

/** How long a new Service may be without an address. A cloud takes up to a minute. */
const ADDRESS_PATIENCE = { cloud: 90_000, local: 10_000 };

/** What claiming would give now. It only reads. */
export async function expectPorts(
  { client }: Cluster,
  { exposure }: Exposed,
  target: Target,
  expose: Expose,
): Promise<Claims> {
  const requests = portRequestsOf(expose, exposure);
  if (!requests.length) return {};
  const l4 = exposure.l4!;
  const [service, occupied] = await Promise.all([
    client.get<SharedService>(serviceRef(l4)),
    portDriverOf(l4).occupied?.(client, l4),
  ]);
  return claimsOf(allocateOn(service, requests, target, l4, occupied), exposure, addressesOf(service));
}

/** The environment's other ports stay its own until `releasePorts`, as a rollback may need them. */
export async function claimPorts(
  { client }: Cluster,
  { exposure }: Exposed,
  target: Target,
  expose: Expose,
): Promise<Claims> {
  const requests = portRequestsOf(expose, exposure);
  if (!requests.length) return {};
  const { ports, service } = await holdPorts(client, exposure, target, requests);
  const known = addressesOf(service);
  if (known.length || isNamed(exposure)) return claimsOf(ports, exposure, known);
  const patience = ADDRESS_PATIENCE[isLocalName(exposure.domain) ? 'local' : 'cloud'];
  const addresses = await awaitAddresses(() => client.get(serviceRef(exposure.l4!)), patience, client.signal);
  return claimsOf(ports, exposure, addresses);
}

async function holdPorts(
  client: KubeClient,
  exposure: ExposureSettings,
  target: Target,
  requests: PortRequest[],
): Promise<{ ports: AllocatedPort[]; service?: SharedService }> {
  const l4 = exposure.l4!;
  const { id, namespace } = target;
  const driver = portDriverOf(l4);
  const [home, occupied] = await Promise.all([
    client.get({ ...TYPES.namespace, name: namespace }),
    driver.occupied?.(client, l4),
  ]);
  const uid = home?.metadata.uid;
  let ports: AllocatedPort[] = [];
  const service = await changeHoldings(client, exposure, async (current) => {
    ports = allocateOn(current, requests, target, l4, occupied);
    const keys = new Set(ports.map(portKey));
    // A namespace that was made again has a new uid, so this is a write even if the ports are the same. A sweep that
    // saw the old namespace then gets a conflict, and does not free them.
    const claimed = ports.map((port) => ({ ...port, id, namespace, uid }));
    const isStale = (holding: Holding): boolean => holding.id === id && holding.uid !== uid;
    return [...claimed, ...holdingsOf(current).filter((holding) => !keys.has(portKey(holding)) && !isStale(holding))];
  });
  await driver.sync?.(client, l4);
  return { ports, service };
}

function allocateOn(
  service: SharedService | undefined,
  requests: PortRequest[],
  target: Target,
  l4: L4Settings,
  occupied: OccupiedPort[] = [],
): AllocatedPort[] {
  refuseForeign(service, l4);
  return allocatePorts(requests, target, l4, holdingsOf(service), [...occupied, ...occupiedOn(service)]);
}

/** Frees all of the environment's ports but `keep`. */
export async function releasePorts(
  { client }: Cluster,
  { exposure }: Exposed,
  target: Pick<Target, 'id'>,
  keep: Claims,
): Promise<void> {
  const { l4 } = exposure;
  if (!l4) return;
  const kept = new Map(Object.entries(keep).map(([endpoint, port]) => [portKey(port), endpoint]));
  await changeHoldings(client, exposure, async (current) => {
    const holdings = holdingsOf(current);
    if (!holdings.some(({ id }) => id === target.id)) return undefined;
    return holdings.flatMap((holding) => {
      const endpoint = holding.id === target.id ? kept.get(portKey(holding)) : holding.endpoint;
      return endpoint ? [{ ...holding, endpoint }] : [];
    });
  });
  await portDriverOf(l4).sync?.(client, l4);
}

/** Frees the ports of an environment that has ended, as the namespace `uid`. A successor of its name keeps its own. */
export async function releaseEndedPorts(
  { client }: Cluster,
  { exposure }: Exposed,
  target: Pick<Target, 'id'>,
  uid?: string,
): Promise<void> {
  const { l4 } = exposure;
  if (!l4) return;
  await changeHoldings(client, exposure, async (current) => {
    const holdings = holdingsOf(current);
    const own = holdings.filter(({ id }) => id === target.id);
    const namespaces = await namespacesOf(
      client,
      own.filter((holding) => holding.uid !== uid),
    );
    const ended = own.filter((holding) => isOrphan(holding, namespaces));
    return ended.length ? holdings.filter((holding) => !ended.includes(holding)) : undefined;
  });
  await portDriverOf(l4).sync?.(client, l4);
}

/** Frees the ports of environments that were deleted behind Slipway's back, and names them. */
export async function collectPorts(
  cluster: Cluster,
  { exposure }: Exposed,
  { dryRun }: { dryRun?: boolean } = {},
): Promise<string[]> {
  const { client } = cluster;
  const { l4 } = exposure;
  if (!l4) return [];
  let orphans: Holding[] = [];
  await changeHoldings(client, exposure, async (current) => {
    const holdings = holdingsOf(current);
    const namespaces = await namespacesOf(client, holdings);
    orphans = holdings.filter((holding) => isOrphan(holding, namespaces));
    if (dryRun || !orphans.length) return undefined;
    // A namespace that sticks in Terminating must not go on answering on a port that is another's by then.
    const ending = [...namespaces].filter(([, holder]) => holder?.isEnding);
    // A confined credential's rights go with the namespace's contents, the routes among them.
    await Promise.all(
      ending.map(([namespace]) => withdrawRoutes(cluster, { exposure }, { namespace }).catch(ignoring(403))),
    );
    return holdings.filter((holding) => !orphans.includes(holding));
  });
  if (!dryRun) await portDriverOf(l4).sync?.(client, l4);
  return orphans.map(describePort);
}

function isOrphan({ namespace, uid }: Holding, namespaces: NamespaceStates): boolean {
  const holder = namespaces.get(namespace);
  return !holder || holder.isEnding || holder.uid !== uid;
}

async function namespacesOf(client: KubeClient, holdings: Holding[]): Promise<NamespaceStates> {
  const names = [...new Set(holdings.map(({ namespace }) => namespace))];
  const found = await Promise.all(names.map((name) => client.get({ ...TYPES.namespace, name })));
  return new Map(
    found.map((one, index) => [
      names[index]!,
      one && { uid: one.metadata.uid, isEnding: Boolean(one.metadata.deletionTimestamp) },
    ]),
  );
}

/** Without a pool there are none: planning the endpoints refuses them, with advice. */
function portRequestsOf(expose: Expose, { l4 }: ExposureSettings): PortRequest[] {
  if (!l4) return [];
  return Object.entries(expose).flatMap(([endpoint, { protocol, externalPort }]) =>
    isRaw(protocol) ? [{ endpoint, protocol, port: externalPort }] : [],
  );
}

/** The shared Service has an address of its own, which the wildcard record doesn't lead to. */
function isNamed({ l4, dns }: ExposureSettings): boolean {
  return Boolean(l4?.host) || dns === 'external-dns';
}

function claimsOf(ports: AllocatedPort[], exposure: ExposureSettings, [address]: string[]): Claims {
  const host = address && !isNamed(exposure) ? address : serviceHost(exposure);
  return Object.fromEntries(ports.map(({ endpoint, protocol, port }) => [endpoint, { protocol, host, port }]));
}

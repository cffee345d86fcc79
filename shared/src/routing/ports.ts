import type { Target } from '../kube/names.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import { TYPES } from '../kube/resources.ts';
import type { Settings } from '../config/settings.ts';
import { addressesOf, awaitAddresses } from './address.ts';
import { isLocalName } from './hosts.ts';
import { allot, type Wish } from './ports/allot.ts';
import { DRIVERS } from './ports/drivers.ts';
import {
  describePort,
  type Holding,
  holdingsOf,
  occupiedOn,
  type Port,
  serviceHost,
  serviceRef,
  type SharedService,
  slotOf,
} from './ports/ledger.ts';
import { changeHoldings, refuseForeign } from './ports/store.ts';
import { isRaw, type Expose } from '../config/expose.ts';
import type { ExposureSettings } from '../config/exposure-settings.ts';
import { withdrawRoutes } from './withdraw.ts';

/** An environment's ports on the shared Service, by endpoint. */
export type Claims = Record<string, Port & { host: string }>;

type Exposed = Pick<Settings, 'exposure'>;

/** How long a new Service may be without an address. A cloud takes up to a minute. */
const ADDRESS_PATIENCE = { cloud: 90_000, local: 10_000 };

/** What claiming would give now. */
export async function expectPorts(
  { client }: Cluster,
  { exposure }: Exposed,
  target: Target,
  expose: Expose,
): Promise<Claims> {
  const { l4 } = exposure;
  const wishes = wishesOf(expose);
  if (!l4 || !wishes.length) return {};
  const [service, occupied = []] = await Promise.all([
    client.get<SharedService>(serviceRef(l4)),
    DRIVERS[l4.driver].occupied?.(client, l4),
  ]);
  refuseForeign(service, l4);
  const ports = allot(wishes, target, l4, holdingsOf(service), [...occupied, ...occupiedOn(service)]);
  return claimsOf(ports, exposure, addressesOf(service));
}

/** The environment's other ports stay its own until `releasePorts`, as a rollback may need them. */
export async function claimPorts(
  { client }: Cluster,
  { exposure }: Exposed,
  target: Target,
  expose: Expose,
): Promise<Claims> {
  const { l4 } = exposure;
  const wishes = wishesOf(expose);
  if (!l4 || !wishes.length) return {};
  const { id, namespace } = target;
  const driver = DRIVERS[l4.driver];
  const [home, occupied = []] = await Promise.all([
    client.get({ ...TYPES.namespace, name: namespace }),
    driver.occupied?.(client, l4),
  ]);
  let ports: ReturnType<typeof allot> = [];
  const service = await changeHoldings(client, exposure, async (current) => {
    refuseForeign(current, l4);
    const holdings = holdingsOf(current);
    ports = allot(wishes, target, l4, holdings, [...occupied, ...occupiedOn(current)]);
    const slots = new Set(ports.map(slotOf));
    // A new uid makes this a write even if the ports are the same, which a sweep that saw the old namespace loses to.
    const claimed = ports.map((port) => ({ ...port, id, namespace, uid: home?.metadata.uid }));
    const isStale = (holding: Holding): boolean => holding.id === id && holding.uid !== home?.metadata.uid;
    return [...claimed, ...holdings.filter((holding) => !slots.has(slotOf(holding)) && !isStale(holding))];
  });
  await driver.sync?.(client, l4);
  const patience = ADDRESS_PATIENCE[isLocalName(exposure.domain) ? 'local' : 'cloud'];
  const known = addressesOf(service);
  const addresses =
    known.length || isNamed(exposure)
      ? known
      : await awaitAddresses(() => client.get(serviceRef(l4)), patience, client.signal);
  return claimsOf(ports, exposure, addresses);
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
  const kept = new Map(Object.entries(keep).map(([endpoint, port]) => [slotOf(port), endpoint]));
  await changeHoldings(client, exposure, async (current) => {
    const holdings = holdingsOf(current);
    if (!holdings.some(({ id }) => id === target.id)) return undefined;
    return holdings.flatMap((holding) => {
      const endpoint = holding.id === target.id ? kept.get(slotOf(holding)) : holding.endpoint;
      return endpoint ? [{ ...holding, endpoint }] : [];
    });
  });
  await DRIVERS[l4.driver].sync?.(client, l4);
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
    const fates = await fatesOf(
      client,
      own.filter((holding) => holding.uid !== uid),
    );
    const ended = own.filter((holding) => isOrphan(holding, fates));
    return ended.length ? holdings.filter((holding) => !ended.includes(holding)) : undefined;
  });
  await DRIVERS[l4.driver].sync?.(client, l4);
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
    const fates = await fatesOf(client, holdings);
    orphans = holdings.filter((holding) => isOrphan(holding, fates));
    if (dryRun || !orphans.length) return undefined;
    // A namespace that sticks in Terminating must not go on answering on a port that is another's by then.
    const ending = [...fates].filter(([, fate]) => fate?.isEnding);
    // A confined credential's rights go with the namespace's contents, the routes among them.
    await Promise.all(
      ending.map(([namespace]) => withdrawRoutes(cluster, { exposure }, { namespace }).catch(ignoring(403))),
    );
    return holdings.filter((holding) => !orphans.includes(holding));
  });
  if (!dryRun) await DRIVERS[l4.driver].sync?.(client, l4);
  return orphans.map(describePort);
}

function isOrphan({ namespace, uid }: Holding, fates: Awaited<ReturnType<typeof fatesOf>>): boolean {
  const fate = fates.get(namespace);
  return !fate || fate.isEnding || fate.uid !== uid;
}

async function fatesOf(
  client: KubeClient,
  holdings: Holding[],
): Promise<Map<string, { uid?: string; isEnding: boolean } | undefined>> {
  const names = [...new Set(holdings.map(({ namespace }) => namespace))];
  const found = await Promise.all(names.map((name) => client.get({ ...TYPES.namespace, name })));
  return new Map(
    found.map((one, index) => [
      names[index]!,
      one && { uid: one.metadata.uid, isEnding: Boolean(one.metadata.deletionTimestamp) },
    ]),
  );
}

function wishesOf(expose: Expose): Wish[] {
  return Object.entries(expose).flatMap(([endpoint, { protocol, externalPort }]) =>
    isRaw(protocol) ? [{ endpoint, protocol, port: externalPort }] : [],
  );
}

/** The shared Service has an address of its own, which the wildcard record doesn't lead to. */
function isNamed({ l4, dns }: ExposureSettings): boolean {
  return Boolean(l4?.host) || dns === 'external-dns';
}

function claimsOf(ports: ReturnType<typeof allot>, exposure: ExposureSettings, [address]: string[]): Claims {
  const host = address && !isNamed(exposure) ? address : serviceHost(exposure);
  return Object.fromEntries(ports.map(({ endpoint, protocol, port }) => [endpoint, { protocol, host, port }]));
}

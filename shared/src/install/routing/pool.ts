import type { ExposureSettings, L4Settings } from '../../config/exposure-settings.ts';
import { type Cluster, DEFAULT_SYSTEM_NAMESPACE } from '../../kube/cluster.ts';
import { podsMatching } from '../../kube/pods.ts';
import { ConflictError, InputError } from '../../model/errors.ts';
import { argumentsOf, findControllerService, type RoutingFacts } from '../../routing/facts.ts';
import { choiceFlag, flagOf, parseFlags } from '../../routing/flags.ts';
import { describePort, holdingsOf, serviceRef, type SharedService } from '../../routing/ports/shared-service.ts';
import { changeHoldings, isOurs } from '../../routing/ports/store.ts';
import type { Router } from '../../routing/router.ts';
import { portDriverOf, portDrivers } from '../../routing/routers/index.ts';
import { type ExposureOptions, parseOptions } from './options.ts';

/** A pool opens a load balancer to the world, so there is one only on request. */
export async function choosePool(
  cluster: Cluster,
  facts: RoutingFacts,
  flags: ExposureOptions,
  router: Router,
  previous?: L4Settings,
): Promise<L4Settings | undefined> {
  const { l4 } = parseFlags({ l4: choiceFlag(...portDrivers().map(({ name }) => name), 'none') }, flags);
  const isAsked = l4 !== 'none' && (l4 ?? flags.l4Ports ?? previous);
  const stray = Object.entries(flags).find(([key, value]) => /^l4./.test(key) && value !== undefined);
  if (!isAsked && stray)
    throw new InputError(`${flagOf(stray[0])} has no use without a pool of ports. Add --l4 DRIVER.`);
  const driver = l4 ?? previous?.driver ?? router.ports?.name;
  const next = isAsked ? await describePool(cluster, facts, flags, driver, previous) : undefined;
  if (previous) await refuseStranding(cluster, previous, next);
  return next;
}

async function describePool(
  { client, systemNamespace }: Cluster,
  facts: RoutingFacts,
  flags: ExposureOptions,
  driver: string | undefined,
  previous?: L4Settings,
): Promise<L4Settings> {
  if (!driver) {
    const offers = portDrivers().map(({ name }) => `--l4 ${name}`);
    throw new InputError(`Say which controller carries TCP and UDP: ${offers.join(' or ')}.`);
  }
  const choices = parseOptions(flags);
  const kept = previous?.driver === driver ? previous : undefined;
  const front = findControllerService(facts, driver, choices.l4Namespace);
  const namespace = choices.l4Namespace ?? kept?.namespace ?? front?.metadata.namespace;
  const selector = choices.l4Selector ?? kept?.selector ?? front?.spec?.selector;
  const args = namespace && selector ? argumentsOf(await podsMatching(client, namespace, selector)) : [];
  const own = portDriverOf({ driver }).detect({ facts, flags, args, previous: kept });
  if (!namespace || !selector) {
    throw new InputError(`Could not find the pods of ${driver}. Give --l4-namespace and --l4-selector.`);
  }
  const range = choices.l4Ports ?? previous ?? portDriverOf({ driver }).rangeIn?.(args);
  if (!range) throw new InputError('Give the pool with --l4-ports FROM-TO, such as 20000-20049.');
  const ownName =
    systemNamespace === DEFAULT_SYSTEM_NAMESPACE
      ? 'slipway-ports'
      : `ports-${systemNamespace}`.slice(0, 63).replace(/-+$/, '');
  return {
    driver,
    namespace,
    selector,
    from: range.from,
    to: range.to,
    service: choices.l4Service ?? previous?.service ?? ownName,
    annotations: choices.l4Annotation ?? previous?.annotations ?? {},
    keep: choices.l4Keep ?? previous?.keep ?? false,
    host: choices.l4Host ?? previous?.host,
    ...own,
  };
}

export async function notesOnPool({ client }: Cluster, l4?: L4Settings, previous?: L4Settings): Promise<string[]> {
  const isLeft = previous?.keep && (previous.service !== l4?.service || previous.namespace !== l4.namespace);
  const left = isLeft
    ? [
        `The kept Service ${previous.namespace}/${previous.service} is no longer used. Delete it to end its load balancer.`,
      ]
    : [];
  if (!l4) return left;
  const pods = await podsMatching(client, l4.namespace, l4.selector);
  const fault = pods.length
    ? portDriverOf(l4).fault(l4, argumentsOf(pods))
    : { message: `No pod of ${l4.driver} has those labels.`, fix: 'Check --l4-namespace and --l4-selector.' };
  return [
    `TCP and UDP endpoints get the ports ${l4.from}-${l4.to} of the Service ${l4.namespace}/${l4.service}, through ${l4.driver}.`,
    ...(fault ? [`${fault.message} ${fault.fix}`] : []),
    ...left,
  ];
}

/** Refuses a change that leaves ports in use outside the pool, where nothing would ever free them. */
async function refuseStranding({ client }: Cluster, before: L4Settings, after: L4Settings | undefined): Promise<void> {
  const stays = after && (['driver', 'namespace', 'service'] as const).every((key) => before[key] === after[key]);
  if (stays && after.from <= before.from && after.to >= before.to) return;
  const isIn = ({ from, to }: L4Settings, port: number): boolean => port >= from && port <= to;
  const stranded = holdingsOf(await client.get<SharedService>(serviceRef(before))).filter(
    ({ port }) => isIn(before, port) && !(stays && isIn(after, port)),
  );
  if (!stranded.length) return;
  const holders = stranded.slice(0, 10).map((one) => `${describePort(one)} by ${one.namespace}`);
  throw new ConflictError(
    `Ports of the present pool are in use: ${holders.join(', ')}. Take those environments down first.`,
  );
}

/** Deletes the shared Service that `--l4-keep` has kept, unless a port on it is in use. */
export async function removePool({ client }: Cluster, exposure: ExposureSettings): Promise<void> {
  if (!exposure.l4) return;
  await changeHoldings(client, { ...exposure, l4: { ...exposure.l4, keep: false } }, async (service) =>
    service && isOurs(service) && !holdingsOf(service).length ? [] : undefined,
  );
}

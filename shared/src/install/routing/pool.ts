import { ConflictError, InputError } from '../../model/errors.ts';
import { type Cluster, DEFAULT_SYSTEM_NAMESPACE } from '../../kube/cluster.ts';
import { describePort, holdingsOf, serviceRef, type SharedService } from '../../routing/ports/ledger.ts';
import type { ExposureSettings, L4Settings } from '../../config/exposure-settings.ts';
import { type Choices, flagOf } from './options.ts';
import { argumentsOf, podsOf, serviceOf, type Survey } from '../../routing/install/survey.ts';

type Router = ExposureSettings['router'];

/** A pool opens a load balancer to the world, so there is one only on request. */
export async function choosePool(
  cluster: Cluster,
  survey: Survey,
  choices: Choices,
  router: Router,
  previous?: L4Settings,
): Promise<L4Settings | undefined> {
  const isAsked = choices.l4 !== 'none' && (choices.l4 ?? choices.l4Ports ?? previous);
  const stray = Object.entries(choices).find(([key, value]) => /^l4./.test(key) && value !== undefined);
  if (!isAsked && stray)
    throw new InputError(`${flagOf(stray[0])} has no use without a pool of ports. Add --l4 DRIVER.`);
  const next = isAsked ? await describePool(cluster, survey, choices, router, previous) : undefined;
  if (previous) await refuseStranding(cluster, previous, next);
  return next;
}

async function describePool(
  { client, systemNamespace }: Cluster,
  survey: Survey,
  choices: Choices,
  router: Router,
  previous?: L4Settings,
): Promise<L4Settings> {
  const driver = choices.l4 ?? previous?.driver ?? router.dialect;
  if (driver !== 'traefik' && driver !== 'ingress-nginx') {
    throw new InputError('Say which controller carries TCP and UDP: --l4 traefik or --l4 ingress-nginx.');
  }
  if (driver === 'traefik' && !(survey.served.IngressRouteTCP && survey.served.IngressRouteUDP)) {
    throw new InputError(
      "--l4 traefik needs Traefik's definitions IngressRouteTCP and IngressRouteUDP, which this cluster lacks.",
    );
  }
  const kept = previous?.driver === driver ? previous : undefined;
  const front = serviceOf(survey, driver, choices.l4Namespace);
  const namespace = choices.l4Namespace ?? kept?.namespace ?? front?.metadata.namespace;
  const selector = choices.l4Selector ?? kept?.selector ?? front?.spec?.selector;
  if (!namespace || !selector) {
    throw new InputError(`Could not find the pods of ${driver}. Give --l4-namespace and --l4-selector.`);
  }
  const args = argumentsOf(await podsOf(client, namespace, selector));
  const { from, to } = choices.l4Ports ?? previous ?? entryPointRange(args);
  const configMap = (protocol: 'tcp' | 'udp'): string =>
    args.find((arg) => arg.startsWith(`--${protocol}-services-configmap=`))?.split('/')[1] ??
    kept?.configMaps[protocol] ??
    `${protocol}-services`;
  const ownName =
    systemNamespace === DEFAULT_SYSTEM_NAMESPACE
      ? 'slipway-ports'
      : `ports-${systemNamespace}`.slice(0, 63).replace(/-+$/, '');
  return {
    driver,
    namespace,
    selector,
    from,
    to,
    service: choices.l4Service ?? previous?.service ?? ownName,
    annotations: choices.l4Annotation ?? previous?.annotations ?? {},
    keep: choices.l4Keep ?? previous?.keep ?? false,
    host: choices.l4Host ?? previous?.host,
    configMaps: { tcp: choices.l4TcpConfigmap ?? configMap('tcp'), udp: choices.l4UdpConfigmap ?? configMap('udp') },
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
  const pods = await podsOf(client, l4.namespace, l4.selector);
  const fault = pods.length
    ? routerFault(l4, argumentsOf(pods))
    : { message: `No pod of ${l4.driver} has those labels.`, fix: 'Check --l4-namespace and --l4-selector.' };
  return [
    `TCP and UDP endpoints get the ports ${l4.from}-${l4.to} of the Service ${l4.namespace}/${l4.service}, through ${l4.driver}.`,
    ...(fault ? [`${fault.message} ${fault.fix}`] : []),
    ...left,
  ];
}

/** The ports of Traefik's entry points `tcp-PORT`, in order. */
function entryPointsIn(args: string[]): number[] {
  const pattern = /^--entrypoints\.tcp-(\d+)\.address/i;
  return args.flatMap((arg) => Number(pattern.exec(arg)?.[1]) || []).sort((a, b) => a - b);
}

function entryPointRange(args: string[]): { from: number; to: number } {
  const ports = entryPointsIn(args);
  const [from] = ports;
  if (!from) throw new InputError('Give the pool with --l4-ports FROM-TO, such as 20000-20049.');
  return { from, to: ports.findLast((port, index) => port === from + index)! };
}

/** Under the new settings nobody would free these ports. */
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

/** What keeps the controller from serving the pool, as far as its arguments show. */
export function routerFault(
  { driver, from, to, namespace, configMaps }: L4Settings,
  args: string[],
): { message: string; fix: string } | undefined {
  if (driver === 'ingress-nginx') {
    if (args.some((arg) => /^--(tcp|udp)-services-configmap/.test(arg))) return undefined;
    const flags = Object.entries(configMaps).map(
      ([protocol, name]) => `--${protocol}-services-configmap=${namespace}/${name}`,
    );
    return { message: 'ingress-nginx reads no ConfigMap of ports.', fix: `Start it with ${flags.join(' and ')}.` };
  }
  // Entry points may also be set in a file, which can't be seen from here.
  if (!args.some((arg) => /^--entrypoints\./i.test(arg))) return undefined;
  const present = new Set(entryPointsIn(args));
  const missing = Array.from({ length: to - from + 1 }, (_, step) => from + step).find((port) => !present.has(port));
  if (!missing) return undefined;
  const fix = `Start it with --entrypoints.tcp-${missing}.address=:${missing} and --entrypoints.udp-${missing}.address=:${missing}/udp, and so for each port.`;
  return { message: `Traefik has no entry point tcp-${missing}.`, fix };
}

import { isIP } from 'node:net';
import { slugOf } from '../../kube/names.ts';
import { datastoreOf } from '../../images/datastores.ts';
import type { Engine } from '../../config/engine.ts';
import { filesOf } from '../../config/mounts.ts';
import type { Translation } from './translation.ts';

/** For a database whose image can't be read. */
const USUAL_PORTS: Record<string, number[]> = {
  postgres: [5432],
  mysql: [3306],
  mongo: [27017],
  redis: [6379],
  minio: [9000],
  neo4j: [7474, 7687],
  rabbitmq: [5672],
  cassandra: [9042],
  clickhouse: [8123, 9000],
  couchdb: [5984],
  elasticsearch: [9200],
  opensearch: [9200],
};
const WEB_PORTS = [80, 443, 3000, 5000, 8000, 8080];

/** A name that a Service can have. */
export function engineName(service: string): string {
  const slug = slugOf(service, 46);
  return /^[a-z]/.test(slug) ? slug : `svc-${slug || 'x'}`;
}

/** Every other name by which Compose lets the project reach this service. */
export function aliasesOf({ name, service, project }: Translation): string[] {
  const links = Object.values(project.services)
    .flatMap((other) => other.links ?? [])
    .map((link) => link.split(':'));
  const names = [
    name,
    service.container_name,
    service.hostname,
    ...Object.values(service.networks ?? {}).flatMap(({ aliases = [] }) => aliases),
    ...links.filter(([linked]) => linked === name).map(([, alias]) => alias),
  ];
  return [...new Set(names.flatMap((one) => (one ? [one.toLowerCase()] : [])))].filter(
    (one) => one !== engineName(name),
  );
}

type Port = Engine['ports'][string];

/** The ports that a service's image says it listens on. */
export function imagePortsOf({ facts, image }: Translation): Port[] {
  if (facts?.ports.length) return facts.ports;
  return (USUAL_PORTS[datastoreOf(image)?.name ?? ''] ?? []).map((port) => ({ port, protocol: 'tcp' }));
}

/** The ports that the file declares, or else those of the image. `exposed` are those that endpoints lead to. */
export function portsOf(translation: Translation, exposed: number[]): Engine['ports'] {
  const { service, image, refuse } = translation;
  const declared = [...(service.ports ?? []), ...(service.expose ?? [])].flatMap(({ target, protocol }): Port[] => {
    if (protocol === 'tcp' || protocol === 'udp') return [{ port: target, protocol }];
    refuse('ports', `uses ${protocol}, and a preview has only tcp and udp`);
    return [];
  });
  // `slipway forward` takes the first, which for a database must be the one that clients use.
  const usual = USUAL_PORTS[datastoreOf(image)?.name ?? ''] ?? [];
  const inherited = imagePortsOf(translation).toSorted(
    (a, b) => Number(usual.includes(b.port)) - Number(usual.includes(a.port)),
  );
  const ports = [
    ...(declared.length ? declared : inherited),
    ...exposed.map((port): Port => ({ port, protocol: 'tcp' })),
  ];
  return Object.fromEntries(ports.map((one) => [`${one.protocol}-${one.port}`, one]));
}

/**
 * The cluster's DNS can't serve a name such as `my_db`. It goes in the hosts file, for an address that forwards only
 * listed ports, so this lists those that the project may use.
 */
export function addLikelyPorts(services: Translation[], engines: Record<string, Engine>): void {
  let texts: string | undefined;
  const projectText = (): string => (texts ??= Object.values(engines).flatMap(textsOf).join('\n'));
  for (const translation of services)
    addPortsForAliases(engines[engineName(translation.name)]!, translation, projectText);
}

/** An engine's settings and files. */
function textsOf({ env, command = [], args = [], files, pod }: Engine): string[] {
  const seeded = (pod?.seeds ?? []).flatMap((seed) => ('files' in seed ? [seed.files] : []));
  const contents = [...Object.values(files), ...seeded].flatMap((mount) => Object.values(filesOf(mount)));
  return [
    ...Object.values(env),
    [...command, ...args].join(' '),
    ...contents.map(({ content }) => Buffer.from(content).toString()),
  ];
}

function addPortsForAliases(engine: Engine, translation: Translation, projectText: () => string): void {
  const { name, note } = translation;
  const odd = engine.aliases.filter((alias) => !/^[a-z]([-a-z0-9]*[a-z0-9])?$/.test(alias));
  if (!odd.length || engine.kind === 'job') return;
  const own = [
    ...Object.entries(engine.env).flatMap(([key, value]) => (/port$/i.test(key) ? [value] : [])),
    ...(engine.command ?? []),
    ...(engine.args ?? []),
  ];
  const mentions = new RegExp(
    `(?:${odd.map((alias) => alias.replace(/\W/g, '\\$&')).join('|')})[: ](\\d{2,5})\\b`,
    'gi',
  );
  const mentioned = [
    ...projectText().matchAll(mentions),
    ...own.join(' ').matchAll(/(?:^|[ :=])(\d{2,5})(?= |$)/g),
  ].map(([, port]) => Number(port));
  const inherited = imagePortsOf(translation).flatMap(({ port, protocol }) => (protocol === 'tcp' ? [port] : []));
  const usual = inherited.length || Object.keys(engine.ports).length ? inherited : WEB_PORTS;
  for (const port of [...usual, ...mentioned].filter((one) => one > 0 && one <= 65_535).slice(0, 50))
    engine.ports[`tcp-${port}`] ??= { port, protocol: 'tcp' };
  const ports = Object.values(engine.ports).map(({ port }) => port);
  note(
    `as ${odd.join(' or ')} it answers on ${ports.length > 1 ? 'ports' : 'port'} ${ports.join(', ')}; list any other under "expose". As ${engineName(name)} it answers on all.`,
  );
}

export function extraHostsOf(translation: Translation): { ip: string; hostnames: string[] }[] {
  const byAddress = new Map<string, string[]>();
  for (const [host, written] of translation.service.extra_hosts ?? []) {
    const ip = written?.replace(/^\[|\]$/g, '') ?? '';
    if (ip === 'host-gateway')
      translation.note(`the name ${host} is left out: a preview has no host machine to reach.`);
    else if (isIP(ip)) byAddress.set(ip, [...(byAddress.get(ip) ?? []), host]);
    else translation.refuse('extra_hosts', `gives ${host} no IP address`);
  }
  return [...byAddress].map(([ip, hostnames]) => ({ ip, hostnames }));
}

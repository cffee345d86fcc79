import { isIP } from 'node:net';
import { slugOf } from '../../kube/names.ts';
import { datastoreOf } from '../../images/datastores.ts';
import type { Engine } from '../../config/engine.ts';
import type { Port } from './short-syntax.ts';
import { refusal, type Translation } from './translation.ts';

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
/** Published in case a debugger is started. */
const DEBUG_PORTS = [2345, 5005, 5678, 5858, 9003, 9229, 9230, 35729];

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

function declaredPorts({ service }: Translation): Port[] {
  return [...(service.ports ?? []), ...(service.expose ?? [])];
}

export function portsOf(translation: Translation): Engine['ports'] {
  return Object.fromEntries(
    declaredPorts(translation).map(({ target, protocol }) => {
      if (protocol !== 'tcp' && protocol !== 'udp')
        throw refusal(translation, 'ports', `uses ${protocol}, and a preview has only tcp and udp`);
      return [`${protocol}-${target}`, { port: target, protocol }];
    }),
  );
}

/** The port whose opening shows that a service without a healthcheck is up. */
export function portToAwait(translation: Translation, frontEnd?: Port): number | undefined {
  const ports = declaredPorts(translation).filter(
    ({ protocol, target }) => protocol === 'tcp' && !DEBUG_PORTS.includes(target),
  );
  return (frontEnd ?? ports[0])?.target;
}

/**
 * The cluster's DNS can't serve a name such as `my_db`. It goes in the hosts file, for an address that forwards only
 * listed ports, so this lists those that the project may use. `texts` are the project's settings and files.
 */
export function addLikelyPorts(engine: Engine, { name, image, note }: Translation, texts: string[]): void {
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
    ...texts.join('\n').matchAll(mentions),
    ...own.join(' ').matchAll(/(?:^|[ :=])(\d{2,5})(?= |$)/g),
  ].map(([, port]) => Number(port));
  const usual = USUAL_PORTS[datastoreOf(image)?.name ?? ''] ?? (Object.keys(engine.ports).length ? [] : WEB_PORTS);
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
    else throw refusal(translation, 'extra_hosts', `gives ${host} no IP address`);
  }
  return [...byAddress].map(([ip, hostnames]) => ({ ip, hostnames }));
}

import { holdsSecret } from '../../config/references.ts';
import { datastoreOf } from '../../images/datastores.ts';
import { parseImage } from '../../images/reference.ts';
import { dependenciesOf } from './selection.ts';
import { isDebugPort } from './debug-ports.ts';
import { anyWordOf, roleOf, WORKER_NAME } from './roles.ts';
import type { Port } from './short-syntax.ts';
import { commandLineOf } from './process.ts';
import type { Translation } from './translation.ts';

const WEB_PORT = /^(80|300\d|4000|4200|4321|5000|517\d|800\d|808\d)$/;
/** Vite serves a page's scripts from a port of its own. */
const ASSET_PORT = /^517\d$/;
const S3_PORT = 9000;
const TLS_PORTS = [443, 8443];
const DATABASE_PORTS = [1433, 1521, 3306, 5432, 5984, 6379, 6432, 7687, 8123, 9042, 9200, 9300, 11211, 26257, 27017];
const BROKER_PORTS = [1883, 2181, 4222, 5672, 9092];
const CONSOLE_PORTS = [1080, 2019, 5555, 5601, 7474, 8025, 9411, 15672, 16686];
const OTHER_PROTOCOL_PORTS = [21, 22, 25, 53, 110, 143, 389, 465, 587, 993, 1025, 1935, 2222, 4317, 50051];
const OTHER_PROTOCOL_NAME = anyWordOf('grpc rpc tcp udp smtp ssh s?ftp mqtt dns fpm');

export const LOOKS_LIKE_BACK_OFFICE = 'it looks like a database, a broker or an admin console';

/** A published port, and whether it gets an endpoint. */
export interface PortVerdict {
  translation: Translation;
  port: Port;
  /** Why it gets none, as a clause. */
  closedBecause?: string;
  /** Whether a browser could open it, were it exposed. */
  isHttp: boolean;
}

/** Whether it is published for a tool that the developer starts by hand, so that nothing listens on it in a preview. */
export function isIdlePort(translation: Translation, port: number): boolean {
  const { name, image, service, facts } = translation;
  if (!ASSET_PORT.test(String(port))) return isDebugPort(translation, port);
  const line = commandLineOf(service) || [...(facts?.entrypoint ?? []), ...(facts?.cmd ?? [])].join(' ');
  const servesElse =
    service.ports?.some(({ target }) => target !== port) || /php|fpm|laravel/.test(`${name} ${image} ${line}`);
  return Boolean(servesElse) && !/\b(vite|npm|npx|yarn|pnpm|bun)\b/.test(line);
}

/**
 * Judges which published ports a browser would open on the developer's machine. `mentioned` are the ports of localhost
 * that the project's variables give as URLs, and `hasOthers` says that the application has an endpoint already.
 */
export function judgePorts(services: Translation[], mentioned: Set<string>, hasOthers: boolean): PortVerdict[] {
  const verdicts = services.flatMap((translation) => judgeService(translation, mentioned));
  const open = verdicts.filter(({ closedBecause }) => !closedBecause);
  const applications = services.filter((translation) => roleOf(translation) === 'application');
  const hasApplication = hasOthers || applications.length > 0;
  const vendors = applications.filter(({ service }) => !service.build).map(vendorOf);
  const needed = new Set(services.flatMap(({ service }) => [...dependenciesOf(service).keys()]));

  // No list has every console. Beside the application, a stranger's image that serves pages is likely to be one.
  for (const verdict of open.filter(({ translation }) => roleOf(translation) === 'unknown')) {
    const { translation, port } = verdict;
    const isVouchedFor =
      mentioned.has(port.published ?? '') || (vendorOf(translation) && vendors.includes(vendorOf(translation)));
    const isBehindAnother = needed.has(translation.name) && open.some((other) => !needed.has(other.translation.name));
    if (translation.service['x-slipway']?.expose) continue;
    if (!isVouchedFor && (hasApplication || isBehindAnother))
      verdict.closedBecause = "it is a third party's image beside the application, and may be an admin console";
  }
  // Where nothing else has a URL, the service that calls all the others is what people come for.
  if (!hasOthers && verdicts.every(({ closedBecause }) => closedBecause)) {
    const isFront = ({ translation: { name, service } }: PortVerdict): boolean =>
      !needed.has(name) && dependenciesOf(service).size > 0;
    const fronts = open.filter((verdict) => isFront(verdict) && !applications.some(({ service }) => service.build));
    if (fronts.length === 1) delete fronts[0]!.closedBecause;
  }
  return verdicts;
}

function judgeService(translation: Translation, mentioned: Set<string>): PortVerdict[] {
  const { ports = [], 'x-slipway': { expose: stated } = {} } = translation.service;
  const distinct = [
    ...new Map(ports.toReversed().map((port) => [`${port.target}/${port.protocol}`, port])).values(),
  ].reverse();
  const statedPorts = Array.isArray(stated) ? stated : [];
  const unpublished = statedPorts.filter((target) => !distinct.some((port) => port.target === target));
  const verdicts = [...distinct, ...unpublished.map((target) => ({ target, protocol: 'tcp' }))].map(
    (port): PortVerdict => {
      const obstacle = protocolObstacle(translation, port);
      const closedBecause = (stated !== true && reasonToGuard(translation, port, mentioned)) || obstacle;
      return { translation, port, isHttp: !obstacle, closedBecause };
    },
  );

  const candidates = verdicts.filter(({ closedBecause }) => !closedBecause);
  const main = candidates.toSorted((a, b) => likelihoodOf(b.port) - likelihoodOf(a.port))[0];
  for (const verdict of verdicts) {
    const { target, published = '', protocol } = verdict.port;
    if (statedPorts.includes(target) && protocol === 'tcp') delete verdict.closedBecause;
    else if (stated === false) verdict.closedBecause = '"x-slipway" says so';
    else if (
      candidates.includes(verdict) &&
      verdict !== main &&
      !mentioned.has(published) &&
      !ASSET_PORT.test(String(target))
    )
      verdict.closedBecause = `its pages seem to be on port ${main!.port.target}`;
  }
  return verdicts.sort((a, b) => Number(b === main) - Number(a === main));
}

/** Why a port that a browser could open is not for everyone, as a clause. */
function reasonToGuard(translation: Translation, port: Port, mentioned: Set<string>): string | undefined {
  const { image, env } = translation;
  // An application sends browsers to its object store with signed links. Anyone who has the password can sign them.
  if (datastoreOf(image)?.name === 'minio' && port.target === S3_PORT && mentioned.has(port.published ?? '')) {
    const password = env.MINIO_ROOT_PASSWORD ?? env.MINIO_SECRET_KEY ?? '';
    return holdsSecret(password) ? undefined : 'browsers are sent to it, but its password does not come from "secrets"';
  }
  return roleOf(translation) === 'backOffice' || isBackOfficePort(translation, port)
    ? LOOKS_LIKE_BACK_OFFICE
    : undefined;
}

/** Whether pages are usually served on this port. */
export function isPagePort(port: number): boolean {
  return WEB_PORT.test(String(port)) || CONSOLE_PORTS.includes(port);
}

function isBackOfficePort({ image }: Translation, { target }: Port): boolean {
  return (
    [...DATABASE_PORTS, ...BROKER_PORTS, ...CONSOLE_PORTS].includes(target) ||
    (/traefik/.test(image) && target === 8080)
  );
}

function protocolObstacle(
  translation: Translation,
  { target, protocol, app_protocol: stated }: Port,
): string | undefined {
  const { name, image, facts } = translation;
  if (isDebugPort(translation, target)) return "it looks like a debugger's";
  if (isIdlePort(translation, target)) return 'it looks like a development server that is started by hand';
  if (stated === 'http') return undefined;
  if (WORKER_NAME.test(name)) return 'a worker serves no pages';
  if (TLS_PORTS.includes(target) || stated === 'https')
    return 'it speaks TLS, and the preview needs plain HTTP behind its own';
  const isFastCgi = target === 9000 && /fpm/.test([name, image, ...(facts?.cmd ?? [])].join());
  const isOther =
    OTHER_PROTOCOL_PORTS.includes(target) || (OTHER_PROTOCOL_NAME.test(name) && !WEB_PORT.test(String(target)));
  const isDatabase = [...DATABASE_PORTS, ...BROKER_PORTS].includes(target);
  return protocol !== 'tcp' || stated || isFastCgi || isOther || isDatabase ? 'it does not look like HTTP' : undefined;
}

function likelihoodOf({ target, published, app_protocol: stated }: Port): number {
  if (stated === 'http' || target === 80 || published === '80') return 3;
  if (ASSET_PORT.test(String(target))) return 1;
  return WEB_PORT.test(String(target)) ? 2 : 0;
}

/** The account that publishes a service's image. Empty for an official image. */
function vendorOf({ image }: Translation): string {
  return parseImage(image).path.split('/').slice(0, -1).join('/');
}

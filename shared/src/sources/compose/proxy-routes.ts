import path from 'node:path';
import type { Checkout } from '../../config/checkout.ts';
import { contains } from '../../config/mounts.ts';
import { parseImage } from '../../images/reference.ts';
import { findExample } from './examples.ts';
import { isOutside } from './file.ts';
import type { Service } from './model.ts';
import type { Translation } from './translation.ts';
import type { Values } from './variables.ts';

/** Where the project's own reverse proxy would send a browser. */
export interface ProxyRoute {
  service: string;
  port: number;
  /** The names that it answers to. None stands for any. */
  hosts: string[];
  path?: string;
  /** The proxy asks for a password, or admits only some addresses. */
  isGuarded?: boolean;
  /** Why there is such a route, as a clause, where no proxy of the project says so. */
  reason?: string;
}

const CADDYFILE = '/etc/caddy/Caddyfile';
const GUARD = /^(basicauth|digestauth|forwardauth|ipallowlist|ipwhitelist)$/;
const PATH_REWRITE = /^(stripprefix(regex)?|replacepath(regex)?)$/;

/** The routes that a service asks of Traefik by its labels, or of nginx-proxy by its variables. */
export function requestedRoutes(translation: Translation): ProxyRoute[] {
  const { name, env } = translation;
  if (!env.VIRTUAL_HOST) return traefikRoutes(translation);
  const port = Number(env.VIRTUAL_PORT) || onlyPortOf(translation) || 80;
  return [{ service: name, port, hosts: env.VIRTUAL_HOST.split(/\s*,\s*/), path: plainPath(env.VIRTUAL_PATH) }];
}

function labelsOf({ labels = {} }: Service): Map<string, string> {
  return new Map(Object.entries(labels).map(([key, value]) => [key.toLowerCase(), value ?? '']));
}

function traefikRoutes(translation: Translation): ProxyRoute[] {
  const { name, service, project, refuse, note } = translation;
  const labels = labelsOf(service);
  const rules = [...labels].filter(([key]) => /^traefik\.http\.routers\.[^.]+\.rule$/.test(key));
  if (labels.get('traefik.enable') === 'false' || !rules.length) return [];
  const middlewares = Object.values(project.services)
    .flatMap((each) => [...labelsOf(each).keys()])
    .flatMap((key) => (key.startsWith('traefik.http.middlewares.') ? [key.split('.').slice(3, 5)] : []));
  const ports = [...labels].filter(([key]) => key.endsWith('.loadbalancer.server.port'));

  return rules.flatMap(([key, rule]) => {
    const router = key.slice(0, -'rule'.length);
    const wanted = `traefik.http.services.${labels.get(`${router}service`)?.toLowerCase()}.`;
    const port = Number((ports.find(([each]) => each.startsWith(wanted)) ?? ports[0])?.[1]) || onlyPortOf(translation);
    if (!port) {
      note('its Traefik labels name no port, so it gets no URL by them. Give it "x-slipway: { expose: PORT }".');
      return [];
    }
    const used = (labels.get(`${router}middlewares`) ?? '')
      .toLowerCase()
      .split(/\s*,\s*/)
      .map((one) => one.split('@')[0]!);
    const kinds = middlewares.filter(([middleware]) => used.includes(middleware!)).map(([, kind]) => kind!);
    const paths = argumentsOf(rule, 'Path(?:Prefix)?').map(plainPath);
    if (
      paths.some(Boolean) &&
      kinds.some((kind) => PATH_REWRITE.test(kind)) &&
      service['x-slipway']?.expose === undefined
    ) {
      refuse(
        'labels',
        `has Traefik rewrite the path ${paths.find(Boolean)}, which a preview's router does not. Serve that path in the service itself, or give it a host of its own with "x-slipway: { expose: ${port} }"`,
      );
    }
    const isGuarded = kinds.some((kind) => GUARD.test(kind)) || used.some((middleware) => /auth/.test(middleware));
    const hosts = argumentsOf(rule, 'Host');
    return (paths.length ? paths : [undefined]).map((path) => ({ service: name, port, hosts, path, isGuarded }));
  });
}

/** The quoted arguments of a matcher in one of Traefik's rules, unless it is negated. */
function argumentsOf(rule: string, matcher: string): string[] {
  const calls = [...rule.matchAll(new RegExp(`(?<![!\\w])${matcher}\\(([^)]*)\\)`, 'g'))];
  return calls.flatMap(([, list]) => [...list!.matchAll(/[`"]([^`"]+)[`"]/g)].map(([, text]) => text!));
}

function plainPath(written = ''): string | undefined {
  return /^(\/[\w.-]+)+/.exec(written)?.[0];
}

function onlyPortOf({ service: { ports = [], expose = [] }, facts }: Translation): number | undefined {
  const declared = [...ports, ...expose].filter(({ protocol }) => protocol === 'tcp').map(({ target }) => target);
  return declared[0] ?? facts?.ports.find(({ protocol }) => protocol === 'tcp')?.port;
}

/** A Caddy that serves named sites. It answers to no other name, and redirects to certificates of its own. */
export interface NamedSites {
  hosts: string[];
  /** The service that gets all its requests, if there is such a one. */
  route?: ProxyRoute;
}

export async function namedSitesOf(
  { image = '', build, volumes = [], environment = {} }: Service,
  { checkout, values, services }: { checkout: Checkout; values: Values; services: string[] },
): Promise<NamedSites | undefined> {
  const mount = volumes.findLast(({ type, target }) => type === 'bind' && contains(target, CADDYFILE));
  if (build || parseImage(image).path !== 'caddy' || !mount || isOutside(mount.source!)) return undefined;
  const wanted = path.posix.join(mount.source!, path.posix.relative(mount.target, CADDYFILE));
  const file = (await checkout.locate(wanted)) ? wanted : await findExample(checkout, wanted);
  if (!file) return undefined;
  const text = (await checkout.text(file))
    .replace(/(^|\s)#.*/g, '')
    .replace(
      /\{\$(\w+)(?::([^{}]*))?\}/g,
      (_, key: string, fallback = '') => environment[key] || values.get(key) || fallback,
    );

  const addresses = [...text.matchAll(/^([^\s{}(][^{}\n]*?)\s*\{\s*$/gm)].flatMap(([, line]) => line!.split(/[\s,]+/));
  const hosts = addresses.map((address) => address.replace(/^https?:\/\/|[:/].*$/g, ''));
  if (!hosts.length || hosts.includes('')) return undefined;
  const upstreams = new Set([...text.matchAll(/\breverse_proxy\s+(.*?)\s*\{?$/gm)].map(([, line]) => line!));
  const [, service = '', port = '80'] = /^(?:http:\/\/)?([-.\w]+)(?::(\d+))?$/.exec([...upstreams][0] ?? '') ?? [];
  const isPlain =
    upstreams.size === 1 &&
    services.includes(service) &&
    !/\b(file_server|php_fastcgi|basic_?auth|forward_auth)\b/.test(text);
  return { hosts, route: isPlain ? { service, port: Number(port), hosts } : undefined };
}

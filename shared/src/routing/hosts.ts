import { createHmac } from 'node:crypto';
import { type EndpointConfig, isRaw } from '../config/expose.ts';
import { type ExposureSettings, hasHostCertificates } from '../config/exposure-settings.ts';
import { GATE_HOST } from '../config/reserved-hosts.ts';
import type { Settings } from '../config/settings.ts';
import type { Spec } from '../config/spec.ts';
import { digest, type Target } from '../kube/names.ts';
import { CALLBACK_PATH } from '../model/access.ts';
import type { Endpoint } from '../model/environment.ts';
import { InputError } from '../model/errors.ts';
import type { PathMatch } from '../model/shared-gate.ts';

export type ExposeSpec = Pick<Spec, 'expose' | 'where'>;

export interface HostEndpoint {
  name: string;
  config: EndpointConfig;
  matches: PathMatch[];
}

/** A host, with the HTTP and gRPC endpoints that share it. */
export interface VirtualHost {
  /** As the config names it. */
  name: string;
  hostname: string;
  access: Access;
  members: HostEndpoint[];
}

/** A refusal at a key of `expose`. */
export function refusal(spec: ExposeSpec, path: string[], message: string): InputError {
  return new InputError({ ...spec.where(['expose', ...path]), message: `expose.${path.join('.')} ${message}` });
}

export function hostsOf(spec: ExposeSpec, target: Target, settings: Settings): VirtualHost[] {
  const groups = new Map<string, HostEndpoint[]>();
  for (const [name, config] of Object.entries(spec.expose)) {
    if (isRaw(config.protocol)) continue;
    const host = config.host ?? name;
    if (!groups.has(host)) groups.set(host, []);
    groups.get(host)!.push({ name, config, matches: matchesOf(config) });
  }
  return [...groups].map(([name, members], index) => {
    refuseRivals(spec, name, members);
    const stated = agreedAccess(spec, members);
    const access = stated ?? defaultAccess(settings.exposure);
    if (access === 'team' && !settings.signIn) {
      throw refusal(
        spec,
        [members.find(({ config }) => config.access)!.name, 'access'],
        'is team, and this installation has no sign-in. Its operator adds it with "slipway install --sign-in". Until then, use "access: token".',
      );
    }
    const reserved = reservedHostsOf(target, settings).find(({ endpoint }) => (endpoint ? endpoint === name : !index));
    // Anybody can guess a plain host, so one that the config wants unlisted doesn't take it.
    if (reserved && stated !== 'unlisted') {
      const hostname = `${reserved.host}.${settings.exposure.domain}`;
      return { name, hostname, access: access === 'unlisted' ? 'public' : access, members };
    }
    return { name, hostname: hostnameOf(name, access, target, settings), access, members };
  });
}

function reservedHostsOf({ identity }: Target, { reservedHosts }: Settings): Settings['reservedHosts'] {
  return reservedHosts.filter(
    ({ repo, name }) => !identity.pr && name === identity.name && repo.toLowerCase() === identity.repo.toLowerCase(),
  );
}

function matchesOf({ methods, path = '/' }: EndpointConfig): PathMatch[] {
  if (!methods) return [{ path, exact: false }];
  return [...new Set(methods)].map((method) => ({ path: `/${method}`, exact: method.includes('/') }));
}

function refuseRivals(spec: ExposeSpec, host: string, members: HostEndpoint[]): void {
  const holders = new Map<string, HostEndpoint>();
  for (const member of members) {
    for (const { path } of member.matches) {
      const rival = holders.get(path);
      if (rival) {
        const isGrpc = [rival, member].some(({ config }) => config.protocol === 'grpc');
        throw refusal(
          spec,
          [member.name],
          `and expose.${rival.name} both claim the path ${path} on the host "${host}". ` +
            `Give one of them ${isGrpc ? '"methods" of its own' : 'another "path"'}, or another "host".`,
        );
      }
      holders.set(path, member);
    }
  }
}

/** Access is part of a host's name, so what one endpoint states holds for all on the host. */
function agreedAccess(spec: ExposeSpec, members: HostEndpoint[]): Access | undefined {
  const stated = members.flatMap(({ name, config }) => {
    const access = config.access ?? (config.token === undefined ? undefined : 'token');
    return access ? [{ name, access }] : [];
  });
  const [first] = stated;
  const other = stated.find(({ access }) => access !== first?.access);
  if (first && other) {
    throw refusal(
      spec,
      [other.name, 'access'],
      `is ${other.access}, but expose.${first.name} on the same host is ${first.access}. A host has one kind of access.`,
    );
  }
  return first?.access;
}

type Access = NonNullable<Endpoint['access']>;

/** The name under which an environment keeps the token of its gate. */
export const OWN_TOKEN = 'access-token';

const MAX_LABEL = 63;

/**
 * The settings for an environment that was created with `team` as its default. One that existed before sign-in keeps
 * the default that it had, so that its users and tests aren't locked out. If sign-in ends, a gate stays.
 */
export function withTeamAsDefault(settings: Settings): Settings {
  return { ...settings, exposure: { ...settings.exposure, access: settings.signIn ? 'team' : 'token' } };
}

/** A certificate per host lands in public logs, and an unlisted name with it. */
function defaultAccess(exposure: ExposureSettings): Access {
  return exposure.access ?? (hasHostCertificates(exposure) ? 'token' : 'unlisted');
}

/** One label under the domain. A config chooses only its start, so it can't spell another environment's host. */
export function hostnameOf(start: string, access: Access, target: Target, { salt, exposure }: Settings): string {
  const end =
    access === 'public'
      ? target.id.slice(0, 10)
      : createHmac('sha256', salt).update(`host ${target.id} ${start}`).digest('hex').slice(0, 16);
  const readable = `${start}-${target.slug}`;
  const room = MAX_LABEL - end.length - 1;
  const fitted =
    readable.length <= room ? readable : `${readable.slice(0, room - 7).replace(/-+$/, '')}-${digest(start, 6)}`;
  return `${fitted}-${end}.${exposure.domain}`;
}

/** The scheme, name and port by which a browser knows a host. */
export function originOf(hostname: string, { tls, httpPort, httpsPort }: ExposureSettings): string {
  return new URL(tls.mode === 'none' ? `http://${hostname}:${httpPort}` : `https://${hostname}:${httpsPort}`).origin;
}

/** The origin of the shared gate's own host. */
export function gateUrlOf(exposure: ExposureSettings): string {
  return originOf(`${GATE_HOST}.${exposure.domain}`, exposure);
}

/** The value of `${{ callback.url }}`. Without the shared gate there is none. */
export function callbackUrlOf({ gate, exposure }: Settings): string | undefined {
  return gate && gateUrlOf(exposure) + CALLBACK_PATH;
}

export function isLocalName(host: string): boolean {
  return /(^|\.)localhost$/.test(host);
}

export function authority(host: string, port: number): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

import { InputError } from '../model/errors.ts';
import type { Target } from '../kube/names.ts';
import type { Settings } from '../config/settings.ts';
import type { Spec } from '../config/spec.ts';
import { type Access, defaultAccess, hostOf } from './hosts.ts';
import { isRaw, type EndpointConfig } from '../config/expose.ts';

export type ExposeSpec = Pick<Spec, 'expose' | 'where'>;

/** A path, and unless `exact` all that is below it. */
export interface Match {
  path: string;
  exact: boolean;
}

export interface Member {
  name: string;
  config: EndpointConfig;
  matches: Match[];
}

/** A host, with the HTTP and gRPC endpoints that share it. */
export interface Site {
  /** As the config names it. */
  name: string;
  host: string;
  access: Access;
  members: Member[];
}

/** A refusal at a key of `expose`. */
export function refusal(spec: ExposeSpec, path: string[], message: string): InputError {
  return new InputError({ ...spec.where(['expose', ...path]), message: `expose.${path.join('.')} ${message}` });
}

export function sitesOf(spec: ExposeSpec, target: Target, settings: Settings): Site[] {
  const groups = new Map<string, Member[]>();
  for (const [name, config] of Object.entries(spec.expose)) {
    if (isRaw(config.protocol)) continue;
    const site = config.host ?? name;
    if (!groups.has(site)) groups.set(site, []);
    groups.get(site)!.push({ name, config, matches: matchesOf(config) });
  }
  return [...groups].map(([name, members]) => {
    refuseRivals(spec, name, members);
    const access = agreedAccess(spec, members) ?? defaultAccess(settings.exposure);
    return { name, host: hostOf(name, access, target, settings), access, members };
  });
}

function matchesOf({ methods, path = '/' }: EndpointConfig): Match[] {
  if (!methods) return [{ path, exact: false }];
  return [...new Set(methods)].map((method) => ({ path: `/${method}`, exact: method.includes('/') }));
}

function refuseRivals(spec: ExposeSpec, site: string, members: Member[]): void {
  const holders = new Map<string, Member>();
  for (const member of members) {
    for (const { path } of member.matches) {
      const rival = holders.get(path);
      if (rival) {
        const isGrpc = [rival, member].some(({ config }) => config.protocol === 'grpc');
        throw refusal(
          spec,
          [member.name],
          `and expose.${rival.name} both claim the path ${path} on the host "${site}". ` +
            `Give one of them ${isGrpc ? '"methods" of its own' : 'another "path"'}, or another "host".`,
        );
      }
      holders.set(path, member);
    }
  }
}

/** Access is part of a host's name, so what one endpoint states holds for all on the host. */
function agreedAccess(spec: ExposeSpec, members: Member[]): Access | undefined {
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

import path from 'node:path';
import { InputError, type SourcePosition } from '../../model/errors.ts';
import { problemAt, validate } from '../../config/problems.ts';
import { referencesIn } from '../../config/references.ts';
import { isMapping, type YamlDocument } from '../documents.ts';
import { composeFileSchema, type Project, type Service } from './model.ts';

/** Mappings whose keys are the user's names, where `x-` is no extension. */
const NAMES =
  /^(services|volumes|networks|configs|secrets|services\0[^\0]+\0(environment|networks|depends_on|build\0args))$/;
const TAKES_NULL = /^services\0[^\0]+\0(command|entrypoint|(environment|build\0args)\0[^\0]+)$/;
/** Where a secret can be kept out of sight, or is never deployed. */
const TAKES_REFERENCES =
  /^(services\0[^\0]+\0(environment|command|entrypoint|healthcheck\0test|build\0args|labels)|configs\0[^\0]+\0content)(\0|$)/;

export type Expand = (text: string, at: () => SourcePosition) => string;

/** One YAML document as a part of a project, with its variables filled in and its paths starting at the checkout. */
export function readPart(document: YamlDocument, folder: string, expand: Expand): Project {
  const { where } = document;
  const file = validate(composeFileSchema, interpolate(document, expand), where);
  const locate = (written: string): string => resolvePath(folder, written);
  for (const content of [...Object.values(file.configs), ...Object.values(file.secrets)])
    content.file &&= locate(content.file);
  for (const { driver_opts: options } of Object.values(file.volumes)) {
    if (options?.device && /\bbind\b/.test(options.o ?? '')) options.device = locate(options.device);
  }
  const services = Object.entries(file.services).map(([name, service]): [string, Service] => {
    if (service.build?.context) service.build.context = locate(service.build.context);
    for (const [key, context] of Object.entries(service.build?.additional_contexts ?? {}))
      service.build!.additional_contexts![key] = locate(context ?? '.');
    for (const envFile of service.env_file ?? []) envFile.path = locate(envFile.path);
    for (const mount of service.volumes ?? []) {
      mount.target = path.posix.normalize(mount.target).replace(/(.)\/$/, '$1');
      if (mount.type === 'bind') mount.source = locate(mount.source ?? '.');
    }
    const origins = Object.keys(service).map((key) => [key, where(['services', name, key])] as const);
    return [name, { ...service, origins: { ...Object.fromEntries(origins), '': where(['services', name]) } }];
  });
  return { ...file, services: Object.fromEntries(services) };
}

/** Whether a path names something on the machine that runs Compose, or on the network. */
export function isOutside(written: string): boolean {
  return /^([/~\\]|[a-z][-+a-z]*:|git@|github\.com\/)/i.test(written);
}

export function resolvePath(folder: string, written: string): string {
  return isOutside(written) ? written : path.posix.join(folder, written.replaceAll('\\', '/')).replace(/\/$/, '');
}

/** Also drops extensions and empty sections. */
function interpolate({ value, where }: YamlDocument, expand: Expand): unknown {
  const walk = (node: unknown, at: PropertyKey[]): unknown => {
    if (typeof node === 'string') {
      const filled = expand(node, () => where(at));
      const [late] = referencesIn(filled);
      if (!late || TAKES_REFERENCES.test(at.join('\0'))) return filled;
      throw new InputError(
        problemAt(
          where,
          at,
          `can't use ${late}: it goes only in environment, command, entrypoint, a healthcheck's test and a config's content`,
        ),
      );
    }
    if (Array.isArray(node)) return node.map((item, index) => walk(item, [...at, index]));
    if (!isMapping(node)) return node;
    const holdsNames = NAMES.test(at.join('\0'));
    const entries = Object.entries(node).flatMap(([key, child]) => {
      if (!holdsNames && key.startsWith('x-') && !(key === 'x-slipway' && at.length === 2)) return [];
      if (child !== null || TAKES_NULL.test([...at, key].join('\0'))) return [[key, walk(child, [...at, key])]];
      return holdsNames ? [[key, {}]] : [];
    });
    return Object.fromEntries(entries);
  };
  return walk(value, []);
}

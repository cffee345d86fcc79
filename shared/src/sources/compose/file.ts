import path from 'node:path';
import { InputError, type Problem, type SourcePosition } from '../../model/errors.ts';
import { type Finding, findProblems, problemAt, validate } from '../../config/problems.ts';
import { referencesIn } from '../../config/references.ts';
import { isMapping, type YamlDocument } from '../documents.ts';
import { composeFileSchema, type Project, type Service, serviceSchema } from './model.ts';
import type { Values } from './variables.ts';

/** Mappings whose keys are the user's names, where `x-` is no extension. */
const NAMES =
  /^(services|volumes|networks|configs|secrets|services\0[^\0]+\0(environment|networks|depends_on|build\0args))$/;
const TAKES_NULL = /^services\0[^\0]+\0(command|entrypoint|(environment|build\0args)\0[^\0]+)$/;
/** Where a secret can be kept out of sight, or is never deployed. */
const TAKES_REFERENCES =
  /^(services\0[^\0]+\0(environment|command|entrypoint|healthcheck\0test|build\0args|labels)|configs\0[^\0]+\0content)(\0|$)/;

export type Expand = (text: string, at: () => SourcePosition) => string;

type Path = PropertyKey[];

/** A variable with no default, as `$NAME`, `${NAME}` or `${NAME:?reason}`. */
const PLAIN_VARIABLE = /(?<!\$)\$(?:([a-z_]\w*)|\{([a-z_]\w*)(\}|:?\?))/gi;

/** One YAML document as a part of a project, with its variables filled in and its paths starting at the checkout. */
export function readPart(document: YamlDocument, folder: string, expand: Expand, values: Values): Project {
  const { where } = document;
  const problems = new Map<string, Problem[]>();
  const report = (at: Path, problem: Problem): void => {
    if (at[0] !== 'services' || at.length < 3) throw new InputError(problem);
    problems.set(String(at[1]), [...(problems.get(String(at[1])) ?? []), problem]);
  };
  const value = interpolate(document, expand, report);
  dropInvalidKeys(value, document, values, report);
  const file = validate(composeFileSchema, value, where);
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
    if (service.image === '') delete service.image;
    return [
      name,
      {
        ...service,
        origins: { ...Object.fromEntries(origins), '': where(['services', name]) },
        problems: problems.get(name),
      },
    ];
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

/** Reports and removes what is wrong in the services, so that the rest of the file can be checked in the same run. */
function dropInvalidKeys(
  value: unknown,
  document: YamlDocument,
  values: Values,
  report: (at: Path, problem: Problem) => void,
): void {
  if (!isMapping(value) || !isMapping(value.services)) return;
  for (const [name, service] of Object.entries(value.services)) {
    if (!isMapping(service)) continue;
    const problemsOf = (key: string, part: unknown): Finding[] => findProblems(serviceSchema, { [key]: part });
    const isValid = serviceSchema.safeParse(service).success;
    for (const key of Object.keys(service).filter((one) => !isValid || ['image', 'volumes'].includes(one))) {
      const isList = Array.isArray(service[key]) && ['volumes', 'ports', 'expose'].includes(key);
      const items = isList ? (service[key] as unknown[]) : [service[key]];
      const kept = items.filter((item, index) => {
        const at = ['services', name, key, ...(isList ? [index] : [])];
        const findings = problemsOf(key, isList ? [item] : item);
        const written = at.reduce<unknown>(
          (node, step) => (node as Record<PropertyKey, unknown>)[step],
          document.value,
        );
        const empty = emptyVariablesIn(JSON.stringify(written), values);
        if (empty.length && (findings.length || hasLostItsMeaning(key, item, written, service))) {
          const message = `is ${JSON.stringify(written).slice(0, 200)}, and ${empty.join(' and ')} ${empty.length > 1 ? 'have' : 'has'} no value. Give it in "vars", or write a default: \${${empty[0]}:-VALUE}`;
          report(at, problemAt(document.where, at, message));
          return false;
        }
        for (const { path: inner, message } of findings)
          report(at, problemAt(document.where, [...at, ...inner.slice(isList ? 2 : 1)], message));
        return !findings.length;
      });
      if (isList) service[key] = kept;
      else if (!kept.length) delete service[key];
    }
  }
}

function emptyVariablesIn(text: string, values: Values): string[] {
  const names = [...text.matchAll(PLAIN_VARIABLE)].map(([, bare, braced]) => (bare ?? braced)!);
  return [...new Set(names)].filter((name) => !values.get(name));
}

/** Without its variable, `${DATA}/db:/db` is a path of the host, and `postgres:${TAG}` is no image. */
function hasLostItsMeaning(key: string, filled: unknown, written: unknown, service: Record<string, unknown>): boolean {
  if (typeof filled !== 'string') return false;
  if (key === 'volumes') return String(written).startsWith('$') && filled.startsWith('/');
  return key === 'image' && /^\/|[/:@]$|\/[/:]/.test(filled) && !service.build;
}

/** Also drops extensions and empty sections. */
function interpolate(
  { value, where }: YamlDocument,
  expand: Expand,
  report: (at: Path, problem: Problem) => void,
): unknown {
  const walk = (node: unknown, at: PropertyKey[]): unknown => {
    if (typeof node === 'string') {
      const filled = expand(node, () => where(at));
      const [late] = referencesIn(filled);
      if (!late || TAKES_REFERENCES.test(at.join('\0'))) return filled;
      report(
        at,
        problemAt(
          where,
          at,
          `can't use ${late}: it goes only in environment, command, entrypoint, a healthcheck's test and a config's content. Give it in "vars"`,
        ),
      );
      return node.replace(/\W/g, '');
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

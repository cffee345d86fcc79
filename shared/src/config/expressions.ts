import { InputError, type Problem } from '../model/errors.ts';
import type { Target } from '../kube/names.ts';
import type { ConfigDocument } from './document.ts';
import { MAX_PROBLEMS, problemAt, suggest } from './problems.ts';
import { reference, referencesIn } from './references.ts';
import { asHelmValue } from './sources.ts';
import type { SpecRequest } from './spec.ts';

const EXPRESSION = /\$(\$?)\{\{([^{}]*)(\}\})?/g;
const GENERATED = /^generated\.[-\w]+$/;
const SUPPLIED = /^(vars|secrets)\.[^\s|'"]+$/;
const LITERAL = /^('[^']*'|-?\d+(\.\d+)?|true|false)$/;
const ENDPOINT = /^expose\.[-\w]+\.(url|host|port)$/;

/** The places whose text is resolved late enough for a secret or a URL, and can keep a secret out of sight. */
const TAKES_REFERENCES = [
  /^engines\0[^\0]+\0((init|sidecars)\0[^\0]+\0)?(env|command|args)(\0|$)/,
  /^engines\0[^\0]+\0files\0[^\0]+(\0content)?$/,
  /^(engines\0[^\0]+\0build|builds\0[^\0]+)\0(args|secrets)\0/,
  /^registries\0/,
  /^chains\0\d+\0\w+\0\d+\0with\0/,
  /^expose\0[^\0]+\0(token|certificate|cors\0origins)(\0|$)/,
  /^sources\0\d+\0(env|helm\0(set|values))\0/,
];

export type Scope = Map<string, string | undefined>;

export function scopeOf(
  { commit = {}, vars = {}, secrets = {} }: SpecRequest,
  { identity, name, namespace }: Target,
): Scope {
  const [owner, ...rest] = identity.repo.toLowerCase().split('/');
  const values: [string, string | undefined][] = [
    ...Object.entries({
      'pr.number': identity.pr?.toString(),
      'pr.sha': commit.sha,
      'pr.shortSha': commit.sha?.slice(0, 7),
      'pr.branch': commit.branch,
      'pr.title': commit.title,
      'repo.owner': owner,
      'repo.name': rest.join('/'),
      'environment.name': name,
      'environment.namespace': namespace,
    }),
    ...Object.entries(vars).map(([key, value]): [string, string] => [`vars.${key}`, value]),
  ];
  const binary = values.find(([, value]) => value?.includes('\0'));
  if (binary) throw new InputError(`${binary[0]} holds a NUL character.`);
  // GitHub hands over a secret that isn't set as an empty one.
  const given = Object.keys(secrets).map((key): [string, string | undefined] => [
    `secrets.${key}`,
    secrets[key] ? reference(`secrets.${key}`) : undefined,
  ]);
  return new Map([...values, ...given, ['callback.url', reference('callback.url')]]);
}

/** Fills in every `${{ … }}`, and drops empty sections and `x-` keys. */
export function evaluate({ value, where }: ConfigDocument, scope: Scope): unknown {
  const problems: Problem[] = [];
  const fill = (text: string, path: PropertyKey[]): string => {
    const refuse = (message: string): string => {
      problems.push(problemAt(where, path, message));
      if (problems.length === MAX_PROBLEMS) throw new InputError(problems);
      return '';
    };
    if (text.includes('\0')) return refuse('holds a NUL character');
    const filled = text.replace(EXPRESSION, (whole, escape: string, body: string, end?: string) => {
      if (escape) return whole.slice(1);
      if (!end) return refuse('has a ${{ without its }}. Write $${{ for the characters themselves');
      const terms = termsOf(body);
      // Every term is checked, used or not, or a default would hide a misspelt name.
      const unknown = terms.find((term) => !isKnown(term, scope));
      if (unknown !== undefined) return refuse(explainUnknown(unknown, scope));
      const found = terms.map((term) => lookUp(term, scope));
      return found.find(Boolean) ?? found.at(-1) ?? refuse(explainMissing(terms[0]!, scope));
    });
    const [late] = referencesIn(filled);
    if (late && !TAKES_REFERENCES.some((place) => place.test(path.join('\0')))) {
      return refuse(
        `can't use ${late}: secrets and URLs go in env, command, args, files, a build's args and secrets, registries and Helm's values`,
      );
    }
    return filled;
  };
  const walk = (node: unknown, path: PropertyKey[]): unknown => {
    if (typeof node === 'string') {
      const text = fill(node, path);
      const isHelmValue = text !== node && /^sources\.\d+\.helm\.values\./.test(path.join('.'));
      return isHelmValue ? asHelmValue(path.join('.'), text) : text;
    }
    if (Array.isArray(node)) return node.map((item, index) => walk(item, [...path, index]));
    if (!node || typeof node !== 'object') return node;
    const entries = Object.entries(node).flatMap(([key, child]) => {
      if (!path.length && key.startsWith('x-')) return [];
      const kept = child === null ? emptyValue(path) : walk(child, [...path, key]);
      return kept === undefined ? [] : [[key, kept]];
    });
    return Object.fromEntries(entries);
  };
  const result = walk(value ?? {}, []);
  if (problems.length) throw new InputError(problems);
  return result;
}

/** What a key without a value means inside this map. */
function emptyValue(parent: PropertyKey[]): unknown {
  if (parent.length === 1 && (parent[0] === 'engines' || parent[0] === 'expose')) return {};
  if (parent[0] === 'sources' && parent.length > 3) return null;
  const isTextMap =
    parent.length === 1
      ? parent[0] === 'vars'
      : parent.length > 2 && ['env', 'files', 'args'].includes(String(parent.at(-1)));
  return isTextMap ? '' : undefined;
}

/** The terms of all the expressions in a text. */
export function termsIn(text: string): string[] {
  return expressionsIn(text).flat();
}

/** Each expression of a text, as its terms. */
export function expressionsIn(text: string): string[][] {
  return [...text.matchAll(EXPRESSION)].filter(([, escape]) => !escape).map(([, , body]) => termsOf(body!));
}

export function literalOf(term: string): string | undefined {
  return LITERAL.test(term) ? term.replaceAll("'", '') : undefined;
}

/** Splits `a || b || 'text'` at each `||` that is outside quotes. */
function termsOf(body: string): string[] {
  const terms = [''];
  for (const piece of body.split(/('[^']*'|\|\|)/)) {
    if (piece === '||') terms.push('');
    else terms[terms.length - 1] += piece;
  }
  return terms.map((term) => term.trim());
}

function isKnown(term: string, scope: Scope): boolean {
  return scope.has(term) || [LITERAL, SUPPLIED, GENERATED, ENDPOINT].some((form) => form.test(term));
}

function lookUp(term: string, scope: Scope): string | undefined {
  return literalOf(term) ?? (GENERATED.test(term) || ENDPOINT.test(term) ? reference(term) : scope.get(term));
}

function explainMissing(term: string, scope: Scope): string {
  const [group = '', key = ''] = term.split('.');
  const fallback = `or give a default: \${{ ${term} || 'TEXT' }}`;
  if (group === 'secrets')
    return `uses ${term}, which is ${scope.has(term) ? 'empty' : 'not supplied'}. Pass it in the Action's "secrets" input or with --secret ${key}, ${fallback}`;
  if (group === 'vars')
    return `uses ${term}, which has no value. Pass it in the Action's "vars" input or with --var ${key}=VALUE, ${fallback}`;
  return `uses ${term}, which this run doesn't know. Pass it (--pr, --sha, --branch, --title), ${fallback}`;
}

function explainUnknown(term: string, scope: Scope): string {
  const problem = `uses ${JSON.stringify(term)}, which is not a known value.`;
  if (!/^[a-z]+\.[-\w.]+$/i.test(term))
    return `${problem} Put text in single quotes, as in \${{ vars.tag || 'latest' }}`;
  const key = term.split('.')[1];
  const forms = [
    `vars.${key}`,
    `secrets.${key}`,
    `generated.${key}`,
    ...['url', 'host', 'port'].map((part) => `expose.${key}.${part}`),
  ];
  return problem + suggest(term, [...new Set([...scope.keys(), ...forms])]);
}

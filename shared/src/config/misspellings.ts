import { distance } from 'fastest-levenshtein';
import { InputError, type Problem } from '../model/errors.ts';
import type { ConfigDocument } from './document.ts';
import { termsIn } from './expressions.ts';
import { MAX_PROBLEMS, problemAt } from './problems.ts';
import type { SpecRequest } from './spec.ts';
import { isMapping } from './yaml.ts';

/** Each missing name is compared with each unused one, so a config with thousands of both is checked only in part. */
const MAX_COMPARED = 300;

/**
 * A variable or secret that has a default may be left out, so its absence proves nothing. But where one is left out
 * while another of nearly that name is given and never used, one of the two is misspelt, and the default would hide it.
 */
export function refuseMisspeltNames({ value, where }: ConfigDocument, request: SpecRequest): void {
  const { vars, sources } = isMapping(value) ? value : {};
  const used = new Map<string, PropertyKey[]>();
  collectTerms(value, [], used);
  const passed = new Set([...namesOf('vars', request.vars), ...namesOf('secrets', request.secrets)]);
  const declared = new Set(namesOf('vars', vars));
  const missing = [...used.keys()].filter((name) => /^(vars|secrets)\./.test(name) && !passed.has(name));
  const unused = [...new Set([...passed, ...declared])].filter((name) => !used.has(name)).slice(0, MAX_COMPARED);
  const hasCompose = [sources].flat().some((source) => isMapping(source) && 'compose' in source);

  const problems: Problem[] = [];
  for (const name of missing.slice(0, MAX_COMPARED)) {
    const candidates = declared.has(name) ? unused.filter((other) => passed.has(other)) : unused;
    const meant = candidates.find((other) => isSlipFor(name, other, hasCompose));
    if (!meant) continue;
    // Where every variable must be one that the repository reads, it is the one that was passed that is wrong.
    if (request.refusesUnknownVars && passed.has(meant) && [name, meant].every((one) => one.startsWith('vars.'))) {
      const [given, known] = [meant, name].map((one) => JSON.stringify(one.slice('vars.'.length)));
      throw new InputError(`The repository has no variable ${given}. Did you mean ${known}?`);
    }
    const message = `uses ${name}, which is not supplied, and nothing uses ${meant}, which is. Did you mean "${meant}"? If both names are right, pass ${name} too, even empty`;
    problems.push(problemAt(where, used.get(name)!, message));
  }
  if (problems.length) throw new InputError(problems.slice(0, MAX_PROBLEMS));
}

function namesOf(group: string, values: unknown): string[] {
  return isMapping(values) ? Object.keys(values).map((key) => `${group}.${key}`) : [];
}

/** Notes where each term is first used. */
function collectTerms(node: unknown, path: PropertyKey[], used: Map<string, PropertyKey[]>): void {
  if (typeof node === 'string') {
    for (const term of termsIn(node)) if (!used.has(term)) used.set(term, path);
  } else if (Array.isArray(node)) {
    node.forEach((item, index) => collectTerms(item, [...path, index], used));
  } else if (isMapping(node)) {
    for (const [key, child] of Object.entries(node)) collectTerms(child, [...path, key], used);
  }
}

/**
 * Whether two names differ only by their group, by case and punctuation, or by one slip of the finger. Compose reads
 * variables too, so beside it one wrong letter is no proof: APP_URL may be in use there, and no slip for API_URL.
 */
function isSlipFor(name: string, other: string, hasCompose: boolean): boolean {
  const [group, key] = splitName(name);
  const [otherGroup, otherKey] = splitName(other);
  if (group !== otherGroup) return key === otherKey && !hasCompose;
  const [a, b] = [bare(key), bare(otherKey)];
  if (a === b) return true;
  // KEY_1 and KEY_2, or DB_A and DB_B, are two of a series.
  if (stem(key) === stem(otherKey) || Math.max(a.length, b.length) < 3) return false;
  if (a.length !== b.length) return distance(a, b) === 1;
  return isSwap(a, b) || (!hasCompose && a.length > 3 && distance(a, b) === 1);
}

function splitName(name: string): [group: string, key: string] {
  const dot = name.indexOf('.');
  return [name.slice(0, dot), name.slice(dot + 1, dot + 100)];
}

function bare(key: string): string {
  return key.toLowerCase().replace(/[-_.]/g, '');
}

function stem(key: string): string {
  return bare(key.replace(/\d+|[-_][a-z]$/gi, ''));
}

/** Whether two neighbouring letters have changed places. */
function isSwap(a: string, b: string): boolean {
  const at = [...a].findIndex((letter, index) => letter !== b[index]);
  return a[at] === b[at + 1] && a[at + 1] === b[at] && a.slice(at + 2) === b.slice(at + 2);
}

import { closest, distance } from 'fastest-levenshtein';
import type * as z from 'zod';
import { InputError, type Problem, type SourcePosition } from '../model/errors.ts';

export const MAX_PROBLEMS = 20;
const NOUNS: Record<string, string> = {
  object: 'a map of keys',
  record: 'a map of keys',
  array: 'a list',
  string: 'text',
  boolean: 'true or false',
};

type Where = (path: PropertyKey[]) => SourcePosition;
export type Finding = { path: PropertyKey[]; message: string };

/** ` Did you mean "x"?` where a candidate is near, or else the candidates. */
export function suggest(word: string, candidates: string[]): string {
  if (!candidates.length) return '';
  const nearest = closest(word.slice(0, 100), candidates);
  const isNear = distance(word.slice(0, 100), nearest) <= Math.max(2, word.length / 3) || word.startsWith(nearest);
  return isNear ? ` Did you mean "${nearest}"?` : ` Choose from: ${candidates.slice(0, 30).join(', ')}.`;
}

export function problemAt(where: Where, path: PropertyKey[], message: string): Problem {
  const name = path
    .map((step, i) => (typeof step === 'number' ? `[${step}]` : `${i ? '.' : ''}${String(step)}`))
    .join('');
  return { ...where(path), message: `${name || 'The file'} ${message}${/[.?]$/.test(message) ? '' : '.'}` };
}

/** Parses a value, or throws every problem with its place. */
export function validate<T extends z.ZodType>(schema: T, value: unknown, where: Where): z.output<T> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new InputError(findProblems(schema, value).map(({ path, message }) => problemAt(where, path, message)));
}

/** What is wrong with a value, by path. */
export function findProblems(schema: z.ZodType, value: unknown): Finding[] {
  const issues = schema.safeParse(value, { error: phrase }).error?.issues ?? [];
  const findings = issues
    .slice(0, MAX_PROBLEMS)
    .flatMap((issue) => findingsOf(issue, []))
    .slice(0, MAX_PROBLEMS);
  const isAbsent = (path: PropertyKey[]): boolean =>
    path.reduce<unknown>((node, step) => (node as Record<PropertyKey, unknown> | undefined)?.[step], value) ===
    undefined;
  return findings.map(({ path, message }) => ({
    path,
    message: isAbsent(path) && message.startsWith('must be') ? 'is missing' : message,
  }));
}

function phrase(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys') return Object.keys((issue.inst as z.ZodObject).shape).join(' ');
  if (issue.code === 'invalid_type') return `must be ${NOUNS[issue.expected] ?? `a ${issue.expected}`}`;
  if (issue.code === 'invalid_value')
    return `must be ${issue.values.length > 1 ? 'one of ' : ''}${issue.values.join(', ')}`;
  return undefined;
}

function findingsOf(issue: z.core.$ZodIssue, parent: PropertyKey[]): Finding[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.slice(0, MAX_PROBLEMS).map((key) => ({
      path: [...path, key],
      message: `is not a known key.${suggest(key, issue.message.split(' '))}`,
    }));
  }
  if (issue.code === 'invalid_key')
    return issue.issues.map(({ message }) => ({
      path,
      message: `is not a valid name: it ${message.replace(/^is not a valid/, 'is no valid')}`,
    }));
  if (issue.code !== 'invalid_union' || !issue.errors.length) return [{ path, message: issue.message }];
  // Of a key's several forms, the one that the user meant is the one whose outer shape fits.
  const meant = issue.errors.find((issues) => !issues.every(isWrongShape));
  if (meant) return meant.flatMap((inner) => findingsOf(inner, path));
  if (issue.message.startsWith('must')) return [{ path, message: issue.message }];
  const forms = issue.errors
    .flat()
    .flatMap((inner) => findingsOf(inner, path).map(({ message }) => message.replace(/^must be /, '')));
  return [{ path, message: `must be ${[...new Set(forms)].join(' or ')}` }];
}

function isWrongShape(issue: z.core.$ZodIssue): boolean {
  if (issue.path.length) return false;
  if (issue.code === 'invalid_union') return issue.errors.flat().every(isWrongShape);
  return issue.code === 'invalid_type' || issue.code === 'invalid_value';
}

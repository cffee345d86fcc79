import type { LaunchForm, LaunchFormQuery, LaunchRequest, OfferedVariable } from '@slipway/core/browser';

export const DEFAULT_LIFETIME = 'default';

export interface AddedVariable {
  name: string;
  value: string;
}

/** A launch as the form holds it. */
export interface Draft {
  entityRef: string;
  ref: string;
  name: string;
  ttl: string;
  cluster?: string;
  /** What was typed for the repository's variables, by name. It outlasts a change of branch. */
  typed: Map<string, string>;
  /** Variables that the user named. */
  added: AddedVariable[];
}

export function draftOf({ entityRef = '', ref = '', name = '', ttl, cluster, vars }: Partial<LaunchRequest>): Draft {
  const typed = new Map(Object.entries(vars ?? {}));
  return { entityRef, ref, name, ttl: ttl ?? DEFAULT_LIFETIME, cluster, typed, added: [] };
}

/** What decides which environment a launch is for, and which variables it has. */
export function subjectOf({ entityRef, ref, name, cluster }: Draft): LaunchFormQuery {
  return { entityRef, ref: ref.trim() || undefined, name: name.trim() || undefined, cluster };
}

export function valueOf(variable: OfferedVariable, { typed }: Draft): string {
  return typed.get(variable.name) ?? variable.last ?? variable.default ?? '';
}

export function hasOwnValues({ typed, added }: Draft): boolean {
  return typed.size > 0 || added.some(({ name, value }) => name.trim() || value);
}

/** Without `form`, no variables are sent, and the environment keeps those that it has. */
export function requestOf(draft: Draft, form?: LaunchForm): LaunchRequest {
  const hasLifetime = draft.ttl !== DEFAULT_LIFETIME && !form?.existing?.pinned;
  return { ...subjectOf(draft), ttl: hasLifetime ? draft.ttl : undefined, vars: form && varsOf(draft, form) };
}

function varsOf(draft: Draft, { variables, problem }: LaunchForm): Record<string, string> | undefined {
  // Where the form offers nothing, as for a config with a mistake, the last values must outlast this launch.
  if (!variables.length && !hasOwnValues(draft)) return undefined;
  const vars = new Map(problem ? draft.typed : []);
  for (const variable of variables) {
    // A value that equals the default is not sent, so that it follows the default when the repository changes that.
    const value = valueOf(variable, draft);
    if (value === (variable.default ?? '')) vars.delete(variable.name);
    else vars.set(variable.name, value);
  }
  return Object.fromEntries([...vars, ...checked(draft.added)]);
}

function checked(added: AddedVariable[]): Map<string, string> {
  const vars = new Map<string, string>();
  for (const { name: typedName, value } of added) {
    const name = typedName.trim();
    if (!name && !value) continue;
    if (!name) throw new Error('A variable has a value but no name. Name it, or remove it.');
    if (vars.has(name)) throw new Error(`The variable ${name} is given twice. Remove one of them.`);
    vars.set(name, value);
  }
  return vars;
}

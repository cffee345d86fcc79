import type { Variable } from '../model/environment.ts';
import { InputError } from '../model/errors.ts';
import type { ConfigDocument } from './document.ts';
import { expressionsIn, literalOf } from './expressions.ts';
import { MAX_PROBLEMS, suggest } from './problems.ts';
import type { SpecRequest } from './spec.ts';

/** Variables by name, each with its default if it has one. */
export type Defaults = Map<string, string | undefined>;

/** The variables that a config declares under `vars`, and those that its expressions read. */
export function variablesIn({ value }: ConfigDocument, declared: Record<string, string>): Defaults {
  const defaults: Defaults = new Map(Object.entries(declared));
  for (const terms of textsIn(value).flatMap(expressionsIn)) {
    for (const name of terms.flatMap((term) => /^vars\.(.+)/.exec(term)?.[1] ?? [])) {
      const last = terms.at(-1)!;
      // A fallback that is no literal is shown as it is written.
      const fallback = last === `vars.${name}` ? undefined : (literalOf(last) ?? `\${{ ${last} }}`);
      defaults.set(name, defaults.get(name) ?? fallback);
    }
  }
  return defaults;
}

/** `others` are the names that the config's sources have asked for. */
export function variablesInUse(defaults: Defaults, others: string[], request: SpecRequest): Variable[] {
  const given = new Map(Object.entries(request.vars ?? {}));
  const known = new Set([...defaults.keys(), ...others]);
  const unknown = [...given.keys()].filter((name) => !known.has(name));
  if (request.refusesUnknownVars && unknown.length) {
    const problems = unknown.slice(0, MAX_PROBLEMS).map((name) => ({
      message: `The repository has no variable ${JSON.stringify(name)}.${suggest(name, [...known]) || ' Leave it out.'}`,
    }));
    throw new InputError(problems);
  }
  return [...known]
    .filter((name) => given.has(name) || defaults.has(name))
    .map((name) => ({
      name,
      value: given.get(name) ?? defaults.get(name),
      default: defaults.get(name),
      isGiven: given.has(name),
    }));
}

export function textsIn(node: unknown): string[] {
  if (typeof node === 'string') return [node];
  return node && typeof node === 'object' && !(node instanceof Uint8Array) ? Object.values(node).flatMap(textsIn) : [];
}

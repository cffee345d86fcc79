import * as z from 'zod';
import { Checkout } from '../config/checkout.ts';
import { configSchema } from '../config/config.ts';
import type { ConfigDocument } from '../config/document.ts';
import { evaluate, type Scope, scopeOf, termsIn } from '../config/expressions.ts';
import { validate } from '../config/problems.ts';
import type { Source } from '../config/sources.ts';
import type { Spec, SpecRequest } from '../config/spec.ts';
import { textsIn, variablesIn } from '../config/variables.ts';
import { isMapping } from '../config/yaml.ts';
import type { Target } from '../kube/names.ts';
import type { OfferedVariable } from '../model/portal/launch.ts';
import { openProject } from './compose/open.ts';
import { Report } from './compose/report.ts';
import { declaredVars, findConfig } from './spec.ts';

/** Compose sets these itself. */
const COMPOSE_OWN = /^(PWD|COMPOSE_\w+)$/;

/**
 * The variables that a deploy of a checkout would read. It needs no cluster or registry, and no variable needs a value.
 * Of `request.vars` only the names count: a file of variables takes a key that no expression names.
 */
export async function offeredVariables(request: SpecRequest, target: Target): Promise<OfferedVariable[]> {
  const checkout = await Checkout.open(request.directory);
  const { document, folder } = await findConfig(checkout, request.config);
  const bare = { ...request, vars: {} };
  const declared = declaredVars(document, withBlanks(scopeOf(bare, target), document));
  const offered = new Map<string, OfferedVariable>();
  for (const [name, fallback] of variablesIn(document, declared))
    offered.set(name, { name, default: fallback, isRequired: fallback === undefined });

  const scope = withBlanks(scopeOf({ ...request, vars: declared }, target), document);
  for (const [index, source] of composeSources(document, scope).entries()) {
    if (!source) continue;
    const open = (vars: SpecRequest['vars']): Promise<OfferedVariable[]> =>
      composeVariables({ checkout, folder, where: document.where }, source, index, { ...request, vars });
    const blanks = Object.fromEntries(Object.keys(request.vars ?? {}).map((name) => [name, declared[name] ?? '']));
    const earlier = (await open({ ...declared, ...blanks })).filter(({ name }) => Object.hasOwn(blanks, name));
    for (const variable of [...(await open(declared)), ...earlier])
      if (!offered.has(variable.name)) offered.set(variable.name, variable);
  }
  return [...offered.values()];
}

function withBlanks(scope: Scope, { value }: ConfigDocument): Scope {
  const supplied = textsIn(value)
    .flatMap(termsIn)
    .filter((term) => /^(vars|secrets|pr)\./.test(term));
  return new Map([...scope, ...supplied.map((term) => [term, scope.get(term) ?? ''] as const)]);
}

/** By their places in `sources`. */
function composeSources({ value, where }: ConfigDocument, scope: Scope): (Source | undefined)[] {
  const written = { sources: isMapping(value) ? value.sources : undefined };
  if (![written.sources].flat().some((source) => isMapping(source) && 'compose' in source)) return [];
  const schema = z.object({ sources: configSchema.shape.sources });
  const { sources } = validate(schema, evaluate({ value: written, where }, scope), where);
  return sources.map((source) => source.compose && source);
}

async function composeVariables(
  spec: Pick<Spec, 'checkout' | 'folder' | 'where'>,
  source: Source,
  index: number,
  request: SpecRequest,
): Promise<OfferedVariable[]> {
  const report = new Report();
  const { project, values, reader } = await openProject(spec, source, spec.where(['sources', index]), request, report);
  // A service asks for the keys of its `environment` that have no value.
  for (const [name, service] of Object.entries(project.services))
    await report.attempt(reader.variablesOf(name, service));
  const isSetElsewhere = (name: string): boolean =>
    COMPOSE_OWN.test(name) || Object.hasOwn({ ...request.secrets, ...source.env }, name);
  return reader.asked
    .filter((name) => !isSetElsewhere(name))
    .map((name) => {
      const fallback = values.get(name) || reader.fallbacks.get(name);
      // A default that is made from a secret holds a reference to it, which no form can show.
      const shown = fallback?.includes('\0') ? undefined : fallback;
      return { name, default: shown, isRequired: reader.demanded.includes(name) };
    });
}

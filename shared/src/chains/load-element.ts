import path from 'node:path';
import * as z from 'zod';
import { InputError } from '../model/errors.ts';
import { suggest, validate } from '../config/problems.ts';
import { BUILT_INS } from './built-ins/index.ts';
import { type Element, refusal, type Site, within } from './chain.ts';
import { compileElement } from './language/compile.ts';
import { parametersOf } from './parameters.ts';
import type { Given } from '../model/proxy.ts';
import type { DeclaredElement } from '../config/chains.ts';

/** Reads a file that a chain names. The result's `file` is relative to the checkout. */
export type ReadFile = (written: string, from: Site) => Promise<{ file: string; text: string }>;

export async function loadElement(
  { element, file, name, with: parameters }: DeclaredElement,
  site: Site,
  read: ReadFile,
): Promise<Omit<Element, 'side' | 'isPaired'>> {
  if ((element === undefined) === (file === undefined))
    throw refusal(site, [], 'needs one of "element", for a built-in, and "file"');
  if (file !== undefined) {
    const found = await read(file, within(site, 'file'));
    const compiled = compileElement(found.text, found.file);
    const given = validateAt(parametersOf(compiled.state), parameters ?? {}, within(site, 'with'));
    const entries = Object.entries(given).filter((entry): entry is [string, Given] => entry[1] !== undefined);
    return { ...compiled, name: name ?? path.posix.parse(found.file).name, given: entries };
  }
  const builtIn = BUILT_INS.get(element!);
  if (!builtIn)
    throw refusal(
      site,
      ['element'],
      `is "${element}", which is no built-in.${suggest(element!, [...BUILT_INS.keys()])}`,
    );
  const { source, given } = validateAt(builtIn, parameters ?? {}, within(site, 'with'));
  try {
    return { ...compileElement(source, element!), name: name ?? element!, given: Object.entries(given) };
  } catch (error) {
    // The user has not seen a built-in's lines, so the place to show is that of its parameters.
    throw error instanceof InputError
      ? refusal(site, ['with'], `cannot be used. ${error.problems[0]!.message}`)
      : error;
  }
}

/** Validates a value that lies deep in a file, so that an error names its whole path. */
export function validateAt<Output>(schema: z.ZodType<Output>, value: unknown, { where, path }: Site): Output {
  const nested = path.reduceRight<{ schema: z.ZodType; value: unknown }>(
    (inner, step) =>
      typeof step === 'number'
        ? { schema: z.array(inner.schema.optional()), value: Object.assign([], { [step]: inner.value }) }
        : { schema: z.object({ [step]: inner.schema }), value: { [step]: inner.value } },
    { schema, value },
  );
  const result = validate(nested.schema, nested.value, where);
  return path.reduce((node, step) => (node as Record<PropertyKey, unknown>)[step], result) as Output;
}

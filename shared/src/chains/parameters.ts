import * as z from 'zod';
import { flag, text } from '../config/scalars.ts';
import type { StateVariable, Type } from './language/syntax.ts';
import { describeType } from './language/types.ts';
import { type Given, MAX_ENTRIES, type Scalar } from '../model/proxy.ts';

/** The values that a config may give for an element's state variables. AppNet's parameters are all text. */
export function parametersOf(state: StateVariable[]): z.ZodType<Record<string, Given | undefined>> {
  return z.strictObject(Object.fromEntries(state.map(({ name, type }) => [name, schemaOf(type).optional()])));
}

function schemaOf(type: Type): z.ZodType<Given> {
  const error = `can hold ${MAX_ENTRIES} entries at most`;
  if (type.kind === 'Map') {
    const key = scalarOf(type.key);
    const name = z
      .string()
      .refine((written) => key.safeParse(written).success, { error: `is no ${describeType(type.key)}` });
    return z
      .record(name, scalarOf(type.value))
      .transform((map) => Object.entries(map).map(([written, value]): [Scalar, Scalar] => [key.parse(written), value]))
      .refine(({ length }) => length <= MAX_ENTRIES, { error });
  }
  if (type.kind === 'Vec')
    return z
      .array(scalarOf(type.item))
      .max(MAX_ENTRIES, { error })
      .transform((items) => [...items.entries()]);
  return scalarOf(type);
}

function scalarOf(type: Type): z.ZodType<Scalar> {
  if (type.kind === 'string') return text;
  if (type.kind === 'bool') return flag;
  if (type.kind !== 'int' && type.kind !== 'float')
    return z.custom<Scalar>(() => false, { error: `holds ${describeType(type)}, which a config cannot give` });
  const error = `must be a ${type.kind === 'int' ? 'whole ' : ''}number`;
  return z
    .union([z.number(), z.string().regex(/\d/, { error })], { error })
    .transform(Number)
    .pipe(type.kind === 'int' ? z.int({ error }) : z.number({ error }));
}

import * as z from 'zod';
import { DURATION, DURATION_HINT } from '../model/duration.ts';

// An expression always gives text, and people leave numbers unquoted, so each scalar is accepted both ways.

export const text = z.union([z.string(), z.number(), z.boolean()], { error: 'must be text' }).transform(String);

export function integer(min: number, max: number): z.ZodType<number, number | string> {
  const error = `must be a whole number from ${min} to ${max}`;
  return z
    .union([z.number(), z.string().regex(/^\d+$/, { error })], { error })
    .transform(Number)
    .pipe(z.int({ error }).min(min, { error }).max(max, { error }));
}

export const flag = z.union([z.boolean(), z.stringbool({ error: 'must be true or false' })], {
  error: 'must be true or false',
});

export const portNumber = integer(1, 65_535);

export const duration = z.string({ error: DURATION_HINT }).regex(DURATION, { error: DURATION_HINT });

export const quantity = text.pipe(
  z
    .string()
    .regex(/^(\d+(\.\d+)?|\.\d+)(m|[kMGT]|[KMGT]i)?$/, { error: 'must be a quantity such as 250m, 2 or 512Mi' }),
);

/** A name that can be a Service's, with room for the suffixes that Kubernetes adds to a pod's. */
export const dnsName = z.string().regex(/^[a-z]([-a-z0-9]{0,48}[a-z0-9])?$/, {
  error: 'must start with a letter and have at most 50 lower-case letters, digits and hyphens',
});

/** One item stands for a list of one. */
export function oneOrMany<T extends z.ZodType>(item: T): z.ZodType<z.output<T>[], z.input<T> | z.input<T>[]> {
  return z.union([z.array(item), item.transform((one) => [one])]) as z.ZodType<
    z.output<T>[],
    z.input<T> | z.input<T>[]
  >;
}

import * as z from 'zod';
import { DURATION, DURATION_HINT, parseDuration } from '../../model/duration.ts';
import { FIELD_NAME, HEADER_NAME } from '../language/message-functions.ts';
import type { Given } from '../../model/proxy.ts';

/** An element in the element language, with values for its state variables. */
export interface Recipe {
  source: string;
  given: Record<string, Given>;
}

/** Turns the `with` of a config into a recipe. Only checked names go into the source, and all else into `given`. */
export type BuiltIn = z.ZodType<Recipe>;

export function number(min: number, max: number): z.ZodType<number> {
  const error = `must be a number from ${min} to ${max}`;
  return z
    .union([z.number(), z.string().regex(/^\d*\.?\d+$/, { error })], { error })
    .transform(Number)
    .pipe(z.number().min(min, { error }).max(max, { error }));
}

export const percent = z.preprocess(
  (value) => (typeof value === 'string' ? value.replace(/\s*%$/, '') : value),
  number(0, 100),
);

export const seconds = z
  .string({ error: DURATION_HINT.replace(/such as.*/, 'such as 250ms or 2s') })
  .regex(DURATION, { error: DURATION_HINT.replace(/such as.*/, 'such as 250ms or 2s') })
  .transform((written) => (/[1-9]/.test(written) ? parseDuration(written, 'A duration') / 1000 : 0));

export const headerName = z.string().regex(HEADER_NAME, { error: 'must be the name of a header, such as x-user' });
export const fieldName = z.string().regex(FIELD_NAME, { error: 'must be the name of a field, such as user.name' });

import * as z from 'zod';
import { InputError } from '../model/errors.ts';

/** The flags of `slipway install` as they were given, by their names in camel case. Each module parses its own. */
export type Flags = Record<string, unknown>;

const LABEL = '[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?';
const NAME = `${LABEL}(\\.${LABEL})*`;

export const nameFlag = z.string().regex(new RegExp(`^${NAME}$`), { error: 'must be a Kubernetes name' });
export const labelFlag = z
  .string()
  .regex(new RegExp(`^${LABEL}$`), { error: 'must be a Kubernetes name without dots' });
export const namespacedNameFlag = z
  .string()
  .regex(new RegExp(`^${LABEL}/${NAME}$`), { error: 'must be NAMESPACE/NAME' })
  .transform((text) => ({ namespace: text.split('/')[0]!, name: text.split('/')[1]! }));
export const hostFlag = z
  .string()
  .transform((text) => text.toLowerCase().replace(/^\*\.|\.$/g, ''))
  .pipe(
    z
      .string()
      // A host adds a label of up to 63 characters, and may have 253.
      .max(189, { error: 'must have at most 189 characters' })
      .regex(new RegExp(`^${NAME}$`), { error: 'must be a DNS name such as preview.acme.example' }),
  );
/** A repeatable KEY=VALUE. An empty one stands for no pair, and so clears the setting. */
export const pairsFlag = z
  .array(z.string().regex(/^$|^[\w./-]+=/, { error: 'must be KEY=VALUE' }))
  .transform((list) => Object.fromEntries(list.filter(Boolean).map((pair) => pair.split(/=(.*)/s, 2))))
  .pipe(z.record(z.string(), z.string()));

export function choiceFlag<const T extends string[]>(...values: T): z.ZodEnum<{ [K in T[number]]: K }> {
  return z.enum(values, { error: `must be one of ${values.join(', ')}` });
}

/** Every flag is optional. */
export function parseFlags<Shape extends z.ZodRawShape>(
  shape: Shape,
  flags: Flags,
): Partial<z.output<z.ZodObject<Shape>>> {
  const { data, error } = z.object(shape).partial().safeParse(flags);
  if (!error) return data as Partial<z.output<z.ZodObject<Shape>>>;
  throw new InputError(
    error.issues.map(({ path, message }) => ({ message: `${flagOf(String(path[0]))} ${message}.` })),
  );
}

export function flagOf(option: string): string {
  return `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

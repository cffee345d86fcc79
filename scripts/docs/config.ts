import * as z from 'zod';
import { configSchema } from '../../shared/src/config/config.ts';
import { code, table } from './table.ts';

type Schema = z.core.JSONSchema.JSONSchema;

export const jsonSchema: Schema = {
  ...z.toJSONSchema(configSchema, { io: 'input', unrepresentable: 'any' }),
  title: 'slipway.yaml',
};

/** The keys at the top, or all keys below one of those. */
export function keyTable(top: string): string {
  const rows = top
    ? rowsOf(jsonSchema.properties![top] as Schema, '', new Set())
    : keysOf(jsonSchema).map(([key, schema]) => rowOf(key, schema));
  return table(['Key', 'Values', 'Default', 'Meaning'], rows);
}

/** The keys of whichever of a schema's forms, items or values is a map with fixed keys. */
function keysOf(schema: Schema): [string, Schema][] {
  if (schema.properties) return Object.entries(schema.properties) as [string, Schema][];
  return [...(schema.anyOf ?? []), schema.items, schema.additionalProperties].flatMap((inner) =>
    inner && typeof inner === 'object' ? keysOf(inner as Schema) : [],
  );
}

/** A key that has been described under another, as in `init` and `sidecars`, is left out. */
function rowsOf(parent: Schema, prefix: string, seen: Set<string>): string[][] {
  const fresh = keysOf(parent).filter((entry) => !seen.has(JSON.stringify(entry)));
  for (const entry of fresh) seen.add(JSON.stringify(entry));
  return fresh.flatMap(([key, schema]) => {
    const isList = [schema, ...(schema.anyOf ?? [])].some(({ type }) => type === 'array');
    const step = schema.propertyNames ? '.*.' : isList ? '[].' : '.';
    return [rowOf(prefix + key, schema), ...rowsOf(schema, prefix + key + step, seen)];
  });
}

function rowOf(key: string, schema: Schema): string[] {
  const isPlain = schema.default !== undefined && typeof schema.default !== 'object';
  return [
    code(key),
    (schema.enum ?? []).map((value) => code(String(value))).join(', '),
    isPlain ? code(String(schema.default)) : '',
    schema.description ?? '',
  ];
}

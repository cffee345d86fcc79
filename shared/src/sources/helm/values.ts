import { isSecretReference, replaceReferences } from '../../config/references.ts';
import { isMapping, readDocuments } from '../documents.ts';
import type { Workspace } from '../workspace.ts';
import type { Rendering } from '../rendering.ts';
import type { HelmSource } from '../../config/sources.ts';
import { resolvePath } from '../../config/checkout.ts';

/** Helm's flags for `values` and `set`. Every value travels in a file, since any process can read another's arguments. */
export async function valueFlags(
  { values, set }: HelmSource,
  workspace: Workspace,
  { spec, context, from, secrets }: Rendering,
): Promise<string[]> {
  const resolve = (text: string): string =>
    replaceReferences(text, (name) => {
      const value = context.valueOf(name);
      if (isSecretReference(name)) secrets.add(value);
      return value;
    });
  const asJson = (value: unknown): string =>
    JSON.stringify(value, (_, inner: unknown) => (typeof inner === 'string' ? resolve(inner) : inner));

  const flags: string[] = [];
  const stored = (content: string): Promise<string> =>
    workspace.write(`values/${flags.length}`, content).then(() => `values/${flags.length}`);
  for (const entry of values) {
    if (typeof entry !== 'string') {
      flags.push(`--values=${await stored(asJson(entry))}`);
      continue;
    }
    const file = resolvePath(spec.folder, entry);
    const text = await spec.checkout.text(file, from);
    // For its errors and limits, which name the repository's file.
    readDocuments(text, file, 'kubectl');
    flags.push(`--values=${await stored(text)}`);
  }
  for (const [key, value] of leavesOf(set)) {
    // An expression gives text, and a template takes the text "false" for true.
    const isText = typeof value === 'string' && !/^(true|false)$/.test(value);
    flags.push(
      isText
        ? `--set-file=${key}=${await stored(resolve(value))}`
        : `--set-json=${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
    );
  }
  return flags;
}

function leavesOf(set: Record<string, unknown>): [string, unknown][] {
  const below = (key: string, value: unknown): [string, unknown][] => {
    // An empty list first, so that a written list replaces the earlier one.
    if (Array.isArray(value)) return [[key, []], ...value.flatMap((item, index) => below(`${key}[${index}]`, item))];
    if (!isMapping(value) || !Object.keys(value).length) return [[key, value]];
    return Object.entries(value).flatMap(([name, child]) =>
      below(`${key}.${name.replace(/[\\.,=[\]]/g, '\\$&')}`, child),
    );
  };
  return Object.entries(set).flatMap(([key, value]) => below(key, value));
}

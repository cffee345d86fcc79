import { resolvePath } from '../../config/checkout.ts';
import { replaceReferences } from '../../config/references.ts';
import { asHelmValue, type HelmSource } from '../../config/sources.ts';
import { isMapping, readDocuments } from '../documents.ts';
import type { SourceContext } from '../rendering.ts';

export interface ChartValues {
  flags: string[];
  /** What the flags name, by relative path. Any process can read another's arguments, so texts travel in files. */
  files: [string, string][];
}

/** Turns a source's `values` and `set` into Helm's flags. */
export async function readValues({ values, set }: HelmSource, context: SourceContext): Promise<ChartValues> {
  const { spec, from } = context;
  const resolve = (text: string): string => replaceReferences(text, (name) => context.valueOf(name));
  const result: ChartValues = { flags: [], files: [] };
  const addFile = (flag: string, content: string): void => {
    const file = `values/${result.files.length}`;
    result.files.push([file, content]);
    result.flags.push(`${flag}=${file}`);
  };
  for (const entry of values) {
    if (typeof entry === 'string') {
      const file = resolvePath(spec.folder, entry);
      const text = await spec.checkout.text(file, from);
      // Read here only for the errors and limits, which then name the repository's file.
      readDocuments(text, file, 'kubectl');
      addFile('--values', text);
    } else {
      addFile(
        '--values',
        JSON.stringify(entry, (_, value: unknown) => (typeof value === 'string' ? resolve(value) : value)),
      );
    }
  }
  for (const [key, written] of leavesOf(set)) {
    const value = typeof written === 'string' ? asHelmValue(key, written) : written;
    if (typeof value === 'string') addFile(`--set-file=${key}`, resolve(value));
    else result.flags.push(`--set-json=${key}=${JSON.stringify(value)}`);
  }
  return result;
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

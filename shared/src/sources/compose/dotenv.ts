import { InputError, type SourcePosition } from '../../model/errors.ts';
import type { Interpolation, Values } from './variables.ts';

const MAX_SKIPPED_LINES = 100;
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', $: '$$' };

export interface EnvFile {
  file: string;
  text: string;
  /** Values are taken as they stand, with no quotes or variables. */
  isRaw?: boolean;
  /** It was written for people, and nobody may ever have run it. A line that can't be read is passed over. */
  isExample?: boolean;
}

/**
 * Reads Compose's dialect of `.env`. The dotenv libraries have another: they cut a value at any `#`, and lose the
 * quotes that say whether `$` is expanded. `known` wins over the file's own lines where a value names a variable.
 */
export function readEnvFile(
  { file, text, isRaw, isExample }: EnvFile,
  known: Values,
  interpolation: Interpolation,
): Map<string, string> {
  const content = text.replace(/\r\n?/g, '\n');
  const entries = new Map<string, string>();
  const values = { get: (name: string) => known.get(name) ?? entries.get(name) };
  let [position, skipped] = [0, 0];
  const at = (): SourcePosition => ({ file, line: content.slice(0, position).split('\n').length });
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = position;
    const match = pattern.exec(content);
    if (match) position = pattern.lastIndex;
    return match;
  };

  const readValue = (): string => {
    if (isRaw) return take(/[^\n]*/y)![0];
    take(/[^\S\n]*/y);
    const quote = content[position];
    if (quote !== '"' && quote !== "'") {
      return interpolation.expand(
        take(/[^\n]*/y)![0]
          .split(' #', 1)[0]!
          .trimEnd(),
        values,
        at,
      );
    }
    const quoted = take(quote === '"' ? /"([^"\\]*(?:\\.[^"\\]*)*)"/sy : /'([^'\\]*(?:\\.[^'\\]*)*)'/sy)?.[1];
    if (quoted === undefined) throw new InputError({ ...at(), message: 'This quote is never closed.' });
    if (quote === "'") return quoted.replace(/\\./gs, (pair) => (pair === "\\'" ? "'" : pair));
    const plain = quoted.replace(/\\([abfnrtv$"\\])/g, (_, letter: string) => ESCAPES[letter] ?? letter);
    return interpolation.expand(plain, values, at);
  };

  const readEntry = (): void => {
    const [, name, separator] = take(/(?:export[^\S\n]+)?([-.\p{L}\p{N}_[\]]+)[^\S\n]*([=:]|\n|$)/uy) ?? [];
    // The line is not quoted, since it may be a password.
    if (!name) throw new InputError({ ...at(), message: 'This line is not of the form NAME=value.' });
    const value = separator === '=' || separator === ':' ? readValue() : known.get(name);
    if (value !== undefined) entries.set(name, value);
  };

  if (content.includes('\0')) throw new InputError({ file, message: 'This is not a text file. Save it as UTF-8.' });
  while (position < content.length) {
    if (take(/\s+|#[^\n]*/y)) continue;
    try {
      readEntry();
    } catch (error) {
      if (!isExample || !(error instanceof InputError) || ++skipped > MAX_SKIPPED_LINES) throw error;
      take(/[^\n]*/y);
    }
  }
  return entries;
}

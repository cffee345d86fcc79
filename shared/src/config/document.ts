import { InputError, type SourcePosition } from '../model/errors.ts';
import { readYaml, type YamlDialect } from './yaml.ts';

const MAX_LENGTH = 1024 * 1024;

/** For a line that the parser refuses in words that don't name the cause. */
const HINTS: [sign: RegExp, hint: string][] = [
  [/[^\S \t]/, 'The line holds a no-break space or the like, as text copied from a page can. Type it again.'],
  [/^```/, 'Remove the ``` lines around the text.'],
  [/^[^{[,]*[{[,].*\$\{\{/, 'Inside [ ] or { }, put quotes around ${{ … }}.'],
];

const SLIPWAY_YAML: YamlDialect = {
  resolvePlain,
  allowsRepeatedKeys: false,
  maxDepth: 64,
  maxSize: 16,
  hintFor: (line) => HINTS.find(([sign]) => sign.test(line))?.[1],
};

export interface ConfigDocument {
  value: unknown;
  where(path: PropertyKey[]): SourcePosition;
}

/** Parses a config file, keeping the place of each key. */
export function readDocument(text: string, file: string): ConfigDocument {
  if (text.length > MAX_LENGTH) throw new InputError({ file, message: 'The file is larger than the limit of 1 MiB.' });
  const [document, another] = readYaml(text.replace(/\r\n?/g, '\n'), file, SLIPWAY_YAML);
  if (another) throw new InputError({ ...another.where([]), message: 'The file must hold one YAML document.' });
  return document ?? { value: null, where: () => ({ file, line: 1, column: 1 }) };
}

/** A value keeps its type only if it reads back as written: 1.10 and 0123 are a version and a code, not 1.1 and 123. */
function resolvePlain(text: string): unknown {
  if (/^(|~|null|Null|NULL)$/.test(text)) return null;
  if (text === 'true' || text === 'false') return text === 'true';
  const number = Number(text);
  return Number.isFinite(number) && String(number) === text ? number : text;
}

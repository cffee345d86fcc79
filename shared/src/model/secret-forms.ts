// The forms in which a program may print a secret value: as it is, escaped, or encoded.

/** A shorter value would blank out ordinary words and numbers, and hide nothing by it. */
const MIN_LENGTH = 4;

/** The escapes that are not made from a character's code: those of forms, shells, YAML, CSV, JSON and HTML. */
const NAMED_ESCAPES: Record<string, string[]> = {
  ' ': ['\\+', '%2[bB]'],
  "'": ["''", "'\\\\''", `'"'"'`, '&apos;'],
  '"': ['""', '&quot;'],
  '&': ['&amp;'],
  '<': ['&lt;'],
  '>': ['&gt;'],
  '\t': ['\\\\{1,2}t'],
  '\r': ['\\\\{1,2}r'],
  '\n': ['\\\\{1,2}n'],
};

export interface SecretForm {
  length: number;
  replaceIn(text: string, replacement: string): string;
}

export function formsOf(value: string): SecretForm[] {
  // A log is masked a line at a time, so each line of a key counts by itself.
  const lines = value
    .split(/\r?\n/)
    .map((line) => line.trim())
    .filter((line) => line.length >= MIN_LENGTH);
  if (!lines.length) return [];
  return [...new Set([value.trim(), ...lines, ...encodingsOf(value)])].map(formOf);
}

function encodingsOf(value: string): string[] {
  const bytes = new TextEncoder().encode(value);
  // Inside a longer encoded text, such as `user:password`, the value can start at any of three offsets.
  const inner = [0, 1, 2]
    .map((skip) => toBase64(bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3))))
    .filter((form) => form.length >= 2 * MIN_LENGTH);
  const base64 = [toBase64(bytes).replace(/=+$/, ''), ...inner];
  const urlSafe = base64.map((form) => form.replaceAll('+', '-').replaceAll('/', '_'));
  const hex = Array.from(bytes, (byte) => toHex(byte, 2)).join('');
  return [...base64, ...urlSafe, hex, hex.toUpperCase()];
}

/** Encoders disagree on which characters to escape, so each character that isn't a letter or digit may be or not. */
function formOf(form: string): SecretForm {
  const { length } = form;
  const longestWord = form.split(/[^a-z0-9]+/i).reduce((a, b) => (b.length > a.length ? b : a));
  if (longestWord === form) return { length, replaceIn: (text, replacement) => text.replaceAll(form, replacement) };

  let pattern: RegExp | undefined;
  return {
    length,
    replaceIn(text, replacement) {
      if (text.length < length || !text.includes(longestWord)) return text;
      pattern ??= new RegExp(form.replace(/\\+|[^a-zA-Z0-9]/gu, patternOf), 'g');
      return text.replace(pattern, replacement);
    },
  };
}

/** Matches one character, or a run of backslashes, however it is escaped. */
function patternOf(characters: string): string {
  const [character] = [...characters] as [string];
  const code = character.codePointAt(0)!;
  const units = character.split('').map((unit) => unit.charCodeAt(0));
  const bytes = [...new TextEncoder().encode(character)];
  const literal = units.map((unit) => `\\u${toHex(unit, 4)}`).join('');
  const coded = [
    bytes.map((byte) => `%(?:25)?${hexPattern(byte, 2)}`).join(''),
    bytes.map((byte) => `\\\\{1,2}x${hexPattern(byte, 2)}`).join(''),
    units.map((unit) => `\\\\{1,2}u${hexPattern(unit, 4)}`).join(''),
    `&#0{0,3}${code};`,
    `&#[xX]0{0,3}${hexPattern(code, 1)};`,
  ];
  // Each layer of quoting doubles a backslash. Counting them as one run keeps the match from backtracking.
  if (character === '\\') return `(?:%(?:25)?5[cC]|&#92;|\\\\){${characters.length},${characters.length * 4}}`;
  return `(?:${[...coded, ...(NAMED_ESCAPES[character] ?? []), `\\\\{0,3}${literal}`].join('|')})`;
}

function hexPattern(value: number, digits: number): string {
  return toHex(value, digits).replace(/[a-f]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
}

function toHex(value: number, digits: number): string {
  return value.toString(16).padStart(digits, '0');
}

function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
}

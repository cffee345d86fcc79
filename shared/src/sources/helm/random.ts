import { digest } from '../../kube/names.ts';
import type { KubeObject } from '../../kube/object.ts';
import type { PlannedObject } from '../../config/context.ts';
import { replaceTexts } from '../texts.ts';

/** A PEM block's number of lines varies, so it counts as one. */
const LINE = /-----BEGIN [^-]+-----[^-]*-----END [^-]+-----|[^\n]+|\n/g;
const DELIMITER = /[\s"':=@,;]/;

interface Piece {
  before: string;
  random: string;
  after: string;
  /** What it is kept under. */
  key: string;
}

/**
 * A chart draws new passwords and certificates each time it is rendered. Whatever differs between two renderings is
 * such a value: it is kept from the first deploy on, while the text around it follows the chart. Changes `steps`, and
 * returns the values.
 */
export function keepRandomValues(
  steps: PlannedObject[],
  again: PlannedObject[],
  release: string,
  keptBefore: Record<string, string>,
  keptNow: Record<string, string>,
): string[] {
  const chosen = new Map<string, string>();
  const found = steps.map(({ object, origin }, index) => {
    const twin = again[index]?.object;
    if (twin?.kind !== object.kind) return new Map<string, Piece[]>();
    const { name } = object.metadata;
    if (name !== twin.metadata.name) {
      const stem = name.slice(0, name.lastIndexOf('-', commonPrefix(name, twin.metadata.name) - 1) + 1) || 'x';
      const rank = steps.slice(0, index).filter((step) => step.origin?.file === origin?.file).length;
      chosen.set(name, stem + digest(`${origin?.file} ${rank}`, Math.min(name.length - stem.length, 8)));
    }
    return piecesOf(object, twin, `helm.${release}.${object.kind}.${chosen.get(name) ?? name}`);
  });
  const names = new Set(chosen.keys());

  // A password that now appears in a new place as well must be the kept one there too.
  for (const { key, random } of found.flatMap((pieces) => [...pieces.values()].flat())) {
    const kept = random && keptBefore[key];
    if (kept && !chosen.has(random)) chosen.set(random, kept);
  }
  const values = new Set<string>();
  const settle = ({ key, random }: Piece): string => {
    if (!random || names.has(random)) return chosen.get(random) ?? '';
    const value = (keptNow[key] ??= keptBefore[key] ?? chosen.get(random) ?? random);
    return (values.add(value), value);
  };
  for (const [index, { object }] of steps.entries()) {
    replaceTexts(
      object,
      (text, path) =>
        found[index]!.get(path)
          ?.map((piece) => piece.before + settle(piece) + piece.after)
          .join('') ?? text,
    );
  }
  return [...values];
}

function piecesOf(object: KubeObject, twin: KubeObject, owner: string): Map<string, Piece[]> {
  const others = new Map<string, string>();
  replaceTexts(twin, (text, path) => (others.set(path, text), text));
  const pieces = new Map<string, Piece[]>();
  replaceTexts(object, (text, path) => {
    const other = others.get(path) ?? text;
    if (other === text) return text;
    let [lines, otherLines]: [string[], string[]] = [text.match(LINE) ?? [], other.match(LINE) ?? []];
    if (lines.length !== otherLines.length) [lines, otherLines] = [[text], [other]];
    const counts = new Map<string, number>();
    pieces.set(
      path,
      lines.map((line, index) => {
        const piece = difference(line, otherLines[index]!);
        // Named for the word before it, so that it survives lines being added above.
        const word = /\w*(?=\W*$)/.exec(piece.before.slice(-80))![0];
        if (piece.random) counts.set(word, (counts.get(word) ?? 0) + 1);
        return { ...piece, key: `${owner}${path}#${word}${counts.get(word)}` };
      }),
    );
    return text;
  });
  return pieces;
}

/** The part of a line that differs, out to the nearest delimiters: two random values may begin alike by chance. */
function difference(line: string, other: string): Omit<Piece, 'key'> {
  if (line === other) return { before: line, random: '', after: '' };
  if (line.startsWith('-----BEGIN')) return { before: '', random: line, after: '' };
  const reversed = (text: string): string => text.split('').reverse().join('');
  let start = commonPrefix(line, other);
  let end = Math.max(start, line.length - commonPrefix(reversed(line), reversed(other)));
  while (start > 0 && !DELIMITER.test(line[start - 1]!)) start--;
  // Base64 ends in "=".
  while (end < line.length && (line[end] === '=' || !DELIMITER.test(line[end]!))) end++;
  return { before: line.slice(0, start), random: line.slice(start, end), after: line.slice(end) };
}

function commonPrefix(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

// Slipway 0.1 kept whatever differed between two renderings of a chart, under the place where it stood. This finds
// those places again, once, and hands the values to the calls that draw them.
import { keyOf } from '../../kube/object.ts';
import type { ChartSecrets, RandomValue } from '../../config/chart-secrets.ts';
import type { PlannedObject } from '../../config/context.ts';
import { textsOf } from '../texts.ts';
import { type Render, renderAndLocate } from './keep-values.ts';
import { mergeValues, wordBefore } from './random-values.ts';
import type { TemplateOutput } from './template.ts';

/** A PEM block's number of lines varies, so it counts as one. */
const LINE = /-----BEGIN [^-]+-----[^-]*-----END [^-]+-----|[^\n]+|\n/g;
const DELIMITER = /[\s"':=@,;]/;
/** A shorter text is not replaced, as it may also stand for something else. */
const MIN_REPLACED = 8;

/** What Slipway 0.1 left of a release. */
export interface FormerRelease {
  name: string;
  kept: Record<string, string>;
  objects: PlannedObject[];
}

export function hasFormerValues({ name, kept, objects }: FormerRelease): boolean {
  return objects.length > 0 || Object.keys(kept).some((key) => key.startsWith(`helm.${name}.`));
}

export async function migrateValues(
  render: Render,
  secrets: ChartSecrets,
  former: FormerRelease,
): Promise<ChartSecrets> {
  const compare = async (kept: RandomValue[]): Promise<[RandomValue[], [string, string][]]> => {
    const output = await renderAndLocate(render, kept);
    return [output.used, formerTexts(output, await render(kept), former)];
  };
  const [drawn, pairs] = await compare(secrets.values);
  const adopted = drawn.flatMap((value) => {
    const old = pairs.map((pair) => formerValue(value, pair)).find(Boolean);
    return old ? [{ ...value, value: old }] : [];
  });
  // What still differs can't be traced to a call's value, as with a hash or a certificate. It is replaced as text.
  const values = mergeValues(secrets.values, adopted);
  const [used, rest] = adopted.length ? await compare(values) : [drawn, pairs];
  const replacements = rest.filter(([now]) => now.length >= MIN_REPLACED);
  return { values: mergeValues(values, used), replacements: [...secrets.replacements, ...replacements] };
}

/** The part of the old text that stands where this value stands in the new one. */
function formerValue({ value, recipe }: RandomValue, [now, old]: [string, string]): string | undefined {
  if (typeof value !== 'string' || recipe !== 'text') return undefined;
  const readings = [[now, old], [now, old].map((text) => Buffer.from(text, 'base64').toString())];
  for (const [text = '', oldText = ''] of readings) {
    const start = text.toLowerCase().indexOf(value.toLowerCase());
    const [before, after] = [text.slice(0, start), text.slice(start + value.length)];
    if (start >= 0 && oldText.startsWith(before) && oldText.endsWith(after))
      return oldText.slice(before.length, oldText.length - after.length);
  }
  return undefined;
}

/** Each random text of a rendering that has a kept one, with that. */
function formerTexts(output: TemplateOutput, again: TemplateOutput, former: FormerRelease): [string, string][] {
  const keys = new Set(output.objects.map(({ object }) => keyOf(object)));
  return output.objects.flatMap(({ object, origin }, index): [string, string][] => {
    const twin = again.objects[index]?.object;
    if (twin?.kind !== object.kind || object.kind === 'Job') return [];
    const pairs: [string, string][] = [];
    let { name } = object.metadata;
    if (name !== twin.metadata.name) {
      const isSame = (old: PlannedObject): boolean =>
        old.object.kind === object.kind && old.origin?.file === origin?.file && !keys.has(keyOf(old.object));
      name = former.objects.find(isSame)?.object.metadata.name ?? name;
      pairs.push([object.metadata.name, name]);
    }
    const others = textsOf(twin);
    for (const [position, { path, text }] of textsOf(object).entries()) {
      for (const [word, random] of differencesOf(text, others[position]?.text ?? text)) {
        const old = former.kept[`helm.${former.name}.${object.kind}.${name}${path}#${word}`];
        if (old) pairs.push([random, old]);
      }
    }
    return pairs;
  });
}

/** The part of each line that differs, named by the word before it and that word's count. */
function differencesOf(text: string, other: string): [string, string][] {
  if (text === other) return [];
  let [lines, otherLines]: [string[], string[]] = [text.match(LINE) ?? [], other.match(LINE) ?? []];
  if (lines.length !== otherLines.length) [lines, otherLines] = [[text], [other]];
  const counts = new Map<string, number>();
  return lines.flatMap((line, index): [string, string][] => {
    if (line === otherLines[index]) return [];
    const [start, end] = line.startsWith('-----BEGIN') ? [0, line.length] : rangeThatDiffers(line, otherLines[index]!);
    const word = wordBefore(line, start);
    counts.set(word, (counts.get(word) ?? 0) + 1);
    return [[`${word}${counts.get(word)}`, line.slice(start, end)]];
  });
}

/** Out to the nearest delimiters, since two random values may begin or end alike by chance. */
function rangeThatDiffers(line: string, other: string): [number, number] {
  let [start, end] = [0, line.length];
  while (start < end && line[start] === other[start]) start++;
  while (end > start && line[end - 1] === other[other.length - line.length + end - 1]) end--;
  while (start > 0 && !DELIMITER.test(line[start - 1]!)) start--;
  // Base64 ends in "=".
  while (end < line.length && (line[end] === '=' || !DELIMITER.test(line[end]!))) end++;
  return [start, end];
}

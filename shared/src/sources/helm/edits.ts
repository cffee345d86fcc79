// Helm has no flag for a release's revision, nor for the values of its random functions. So Slipway edits its private
// copy of a chart's templates: every random value passes through `lookup`, where Slipway can swap it for a kept one.
// No line break is added, so Helm's errors still name the right line.
import path from 'node:path';
import type { SourcePosition } from '../../model/errors.ts';
import type { RandomResult } from '../../config/chart-secrets.ts';
import { type ChartFiles, packChart, unpackChart } from './archive.ts';

/** The API through which an edited template calls Slipway. It is absent from discovery, so no chart can detect it. */
export const CALLBACK = { apiVersion: 'templates.slipway.dev/v1', kind: 'Callback' };

/** What an edited template tells Slipway. Each is answered with a text. */
export type Callback =
  /** Helm begins to render this file. */
  | { event: 'file'; name: string }
  /** A random function gave `value`. The answer is the value to use. */
  | { event: 'random'; function: string; label: string; args: unknown[]; value: RandomResult }
  /** Asks for the certificate that goes with the key that was just answered. */
  | { event: 'certificate' }
  /** Asks for a text to be edited before `tpl` runs it. */
  | { event: 'tpl'; text: string };

/** Helm's functions whose result differs from run to run, with their numbers of arguments. */
const RANDOM_FUNCTIONS = new Map(
  Object.entries({
    randAlphaNum: 1,
    randAlpha: 1,
    randNumeric: 1,
    randAscii: 1,
    randBytes: 1,
    randInt: 2,
    uuidv4: 0,
    shuffle: 1,
    bcrypt: 1,
    htpasswd: 2,
    encryptAES: 2,
    genPrivateKey: 1,
    genCA: 2,
    genCAWithKey: 3,
    genSelfSignedCert: 4,
    genSelfSignedCertWithKey: 5,
    genSignedCert: 5,
    genSignedCertWithKey: 6,
  }),
);

const MAX_SUBCHART_DEPTH = 10;
const TEMPLATE = /^(charts\/[^/]+\/)*templates\//;
const SUBCHART_ARCHIVE = /^(charts\/[^/]+\/)*charts\/[^_./][^/]*\.tgz$/;

/** Helm renders the deepest file first, and all templates share one `.Release`. */
const SETUP_FILE = `templates/${'z/'.repeat(3 * MAX_SUBCHART_DEPTH)}slipway.yaml`;

/** The tokens of Go's template language inside `{{ }}`: its end, quoted texts, punctuation, and words. */
const TOKEN = /\s+-\}\}|\s*(?:\}\}|"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)*'|[()|]|[^\s()|"`'=,}]+|\S)/y;

interface Token {
  text: string;
  start: number;
  end: number;
}

/** A copy of a chart and its subcharts in which Slipway answers for the random functions. */
export async function editChart(
  files: ChartFiles,
  from: SourcePosition,
  budget = { bytes: 0 },
  depth = 0,
): Promise<ChartFiles> {
  const edited: ChartFiles = new Map(files);
  for (const [file, content] of files) {
    if (TEMPLATE.test(file)) {
      // Latin-1 leaves every byte as it is. Helm drops a byte order mark only at the very start.
      const text = editTemplate(content.toString('latin1').replace(/^\xef\xbb\xbf/, ''));
      const isPartial = path.posix.basename(file).startsWith('_');
      edited.set(file, Buffer.from(isPartial ? text : `{{ include "slipway.file" $ }}${text}`, 'latin1'));
    } else if (SUBCHART_ARCHIVE.test(file) && depth < MAX_SUBCHART_DEPTH) {
      const subchart = await unpackChart(content, from, budget);
      edited.set(file, packChart(await editChart(subchart, from, budget, depth + 1)));
    }
  }
  return edited;
}

/** The one file to add to an edited chart: it sets the revision, and defines what the edits call. */
export function setupFile(revision: number): [string, Buffer] {
  const call = (fields: string): string =>
    `(dict ${fields} | toJson | b64enc | replace "/" "_" | lookup "${CALLBACK.apiVersion}" "${CALLBACK.kind}" "").answer`;
  const define = (name: string, body: string): string => `{{ define "slipway.${name}" }}${body}{{ end }}`;
  const randomFunctions = [...RANDOM_FUNCTIONS].map(([name, count]) => {
    const args = Array.from({ length: count }, (_, index) => ` (index $args ${index})`).join('');
    const fields = `"event" "random" "function" "${name}" "label" (first .) "args" $args "value" (${name}${args})`;
    return define(name, `{{ $args := last . }}{{ ${call(fields)} }}`);
  });
  const needsEditing = `regexMatch "\\\\b(${[...RANDOM_FUNCTIONS.keys(), 'tpl'].join('|')})\\\\b" .`;
  const lines = [
    `{{ $_ := set .Release "Revision" ${revision} }}`,
    define(
      'file',
      `{{ if kindIs "map" . }}{{ with .Template }}{{ ${call('"event" "file" "name" .Name')} }}{{ end }}{{ end }}`,
    ),
    define('certificate', `{{ ${call('"event" "certificate"')} }}`),
    define('tpl', `{{ if ${needsEditing} }}{{ ${call('"event" "tpl" "text" .')} }}{{ else }}{{ . }}{{ end }}`),
    ...randomFunctions,
  ];
  return [SETUP_FILE, Buffer.from(lines.join('\n'))];
}

/** Turns `randAlphaNum 16` into `list 16 | list "LABEL" | include "slipway.randAlphaNum"`, and likewise the others. */
export function editTemplate(text: string): string {
  const edits: { start: number; end: number; text: string }[] = [];
  const insert = (at: number, inserted: string): void => void edits.push({ start: at, end: at, text: inserted });
  let definition = '';
  for (const tokens of actionsIn(text)) {
    if (tokens[0]?.text === 'define') definition = tokens[1]?.text ?? '';
    // From the right, so that of two insertions at one place the inner comes first.
    for (const [index, token] of [...tokens.entries()].reverse()) {
      const name = token.text;
      if (name === 'tpl' && tokens[index + 1]) {
        insert(token.end, ' (');
        insert(endOfOperand(tokens, index + 1), ' | include "slipway.tpl")');
      }
      if (!RANDOM_FUNCTIONS.has(name)) continue;
      const label = `${definition} ${firstWordOfLine(text, token.start)}`.replace(/[^-.\w]+/g, ' ').trim();
      const call = ` | list "${label}" | include "slipway.${name}"${conversionOf(name)}`;
      // A function without arguments can itself be an argument.
      if (RANDOM_FUNCTIONS.get(name) === 0) edits.push({ ...token, text: `(list${call})` });
      else {
        edits.push({ ...token, text: 'list' });
        insert(endOfCommand(tokens, index), call);
      }
    }
  }
  let [edited, position] = ['', 0];
  for (const edit of edits.sort((a, b) => a.start - b.start)) {
    edited += text.slice(position, edit.start) + edit.text;
    position = edit.end;
  }
  return edited + text.slice(position);
}

/** `include` gives text, which these turn back into the type that the function returns. */
function conversionOf(name: string): string {
  if (name === 'randInt') return ' | int';
  return /^gen(CA|\w+Cert)/.test(name) ? ' | buildCustomCert (include "slipway.certificate" "")' : '';
}

/** Mostly the key or the variable that takes the value, which still names it after lines are added around it. */
function firstWordOfLine(text: string, position: number): string {
  const line = text
    .slice(Math.max(0, position - 200), position)
    .split('\n')
    .at(-1)!;
  return /\w[-.\w]*/.exec(line)?.[0] ?? '';
}

function* actionsIn(text: string): Generator<Token[]> {
  for (let position = text.indexOf('{{'); position >= 0; position = text.indexOf('{{', position)) {
    const [opening, comment] = /^\{\{(?:-\s)?(\/\*)?/.exec(text.slice(position, position + 6))!;
    position += opening.length;
    if (comment) {
      position = text.indexOf('*/', position);
      if (position < 0) return;
      continue;
    }
    const tokens: Token[] = [];
    for (;;) {
      TOKEN.lastIndex = position;
      const match = TOKEN.exec(text)?.[0];
      // An action that never ends is left for Helm to report.
      if (!match) return;
      position += match.length;
      const word = match.trimStart();
      if (word === '}}' || word === '-}}') break;
      tokens.push({ text: word, start: position - word.length, end: position });
    }
    yield tokens;
  }
}

/** Where the arguments end of the function at this token. */
function endOfCommand(tokens: Token[], first: number): number {
  return endWhere(tokens, first, ({ text }) => text === '|' || text === ')');
}

/** Where an argument ends, such as `.Values.name` or `(include "name" .).field`. */
function endOfOperand(tokens: Token[], first: number): number {
  return endWhere(tokens, first, ({ text, start }, previous) => text === '|' || text === ')' || start > previous.end);
}

function endWhere(tokens: Token[], first: number, isBeyond: (token: Token, previous: Token) => boolean): number {
  let depth = 0;
  for (let index = first; index < tokens.length; index++) {
    const [token, next] = [tokens[index]!, tokens[index + 1]];
    if (token.text === '(') depth++;
    if (token.text === ')') depth--;
    if (!next || (depth <= 0 && isBeyond(next, token))) return token.end;
  }
  return tokens.at(-1)!.end;
}

import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import { InputError, messageOf, type SourcePosition } from '../model/errors.ts';

const MAX_LENGTH = 1024 * 1024;
const MAX_DEPTH = 64;
const MAX_NODES = 200_000;

/** For a line that the parser refuses in words that don't name the cause. */
const HINTS: [sign: RegExp, hint: string][] = [
  [/[^\S \t]/, ' The line holds a no-break space or the like, as text copied from a page can. Type it again.'],
  [/^```/, ' Remove the ``` lines around the text.'],
  [/[{[,].*\$\{\{/, ' Inside [ ] or { }, put quotes around ${{ … }}.'],
];

export interface ConfigDocument {
  value: unknown;
  where(path: PropertyKey[]): SourcePosition;
}

/** Parses a config file, keeping the place of each key. */
export function readDocument(text: string, file: string): ConfigDocument {
  if (text.length > MAX_LENGTH) throw new InputError({ file, message: 'The file is larger than the limit of 1 MiB.' });
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), {
    lineCounter,
    merge: true,
    prettyErrors: false,
    logLevel: 'error',
  });
  const at = (offset: number): SourcePosition => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line, column: col };
  };
  const [error] = document.errors;
  if (error) {
    const position = at(error.pos[0]);
    const line = text.split(/\r\n?|\n/)[position.line! - 1] ?? '';
    const message = error.code === 'MULTIPLE_DOCS' ? 'The file must hold one YAML document' : error.message;
    throw new InputError({
      ...position,
      message: `${message}.${HINTS.find(([sign]) => sign.test(line))?.[1] ?? ''}`,
    });
  }
  try {
    visit(document, {
      Scalar(_, node) {
        // 1.10 and 0123 are a version and a code, not the numbers 1.1 and 123.
        if (node.value !== null && typeof node.value !== 'symbol' && String(node.value) !== node.source)
          node.value = node.source;
      },
    });
    const value: unknown = document.toJS({ maxAliasCount: 1000 });
    measure(value, 0, { nodes: 0 });
    return { value, where: (path) => at(offsetOf(document, path)) };
  } catch (cause) {
    throw new InputError({ file, message: messageOf(cause) });
  }
}

/** Aliases can make a small file endless. */
function measure(value: unknown, depth: number, seen: { nodes: number }): void {
  if (depth > MAX_DEPTH) throw new Error(`The file nests deeper than the limit of ${MAX_DEPTH} levels.`);
  seen.nodes += typeof value === 'string' ? 1 + value.length / 100 : 1;
  if (seen.nodes > MAX_NODES) throw new Error(`The file expands to more than the limit of ${MAX_NODES} values.`);
  if (value && typeof value === 'object') for (const child of Object.values(value)) measure(child, depth + 1, seen);
}

/** The deepest part of the path that the file has. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === String(step))
      : undefined;
    const marker: unknown = pair ? pair.key : isSeq(node) ? node.items[Number(step)] : undefined;
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
    node = pair ? pair.value : marker;
  }
  return offset;
}

import {
  Composer,
  type CST,
  isAlias,
  isMap,
  isScalar,
  Lexer,
  LineCounter,
  type ParsedNode,
  Parser,
  type Scalar,
} from 'yaml';
import { InputError, type SourcePosition } from '../model/errors.ts';

/** Towards the limit on size, a value counts as its length plus this. */
const NODE_WEIGHT = 32;
const MAX_DOCUMENTS = 10_000;

/** Slipway, kubectl and Compose each read YAML a little differently. */
export interface YamlDialect {
  /** The value of a scalar without quotes. */
  resolvePlain(text: string): unknown;
  allowsRepeatedKeys: boolean;
  maxDepth: number;
  /** What may be read once all aliases are written out, in MiB. */
  maxSize: number;
  /** A sentence to add to a syntax error on this line. */
  hintFor?(line: string): string | undefined;
}

export interface YamlDocument {
  value: unknown;
  /** The place of a path, or of as much of it as exists. */
  where(path: readonly PropertyKey[]): SourcePosition;
  /** Paths tagged `!reset` or `!override`, whose earlier value Compose forgets. */
  replaced: string[][];
}

type Place = (offset: number) => SourcePosition;

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/**
 * The documents of an untrusted YAML or JSON file, without the empty ones, in time that grows with its length. Files
 * that share a `budget` share the limit on size.
 */
export function readYaml(saved: string, file: string, dialect: YamlDialect, budget = { weight: 0 }): YamlDocument[] {
  // YAML takes a lone carriage return for a line break, and the library does not.
  const text = saved.replace(/\r(?!\n)/g, '\n');
  const lineCounter = new LineCounter();
  const place: Place = (offset) => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line, column: col };
  };
  const reader = new Reader(dialect, place, budget);
  // The library's check for repeated keys compares each key with all before it, so the reader makes its own.
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false, logLevel: 'silent' });
  const documents: YamlDocument[] = [];
  let count = 0;
  for (const { contents, errors, range } of composer.compose(parseTokens(text, lineCounter, dialect, place))) {
    const [error] = errors;
    if (error) {
      const position = place(error.pos[0]);
      const line = text.split('\n')[position.line! - 1] ?? '';
      const hint = pasteHintFor(line) ?? dialect.hintFor?.(line);
      throw new InputError({ ...position, message: `${error.message.replace(/\.$/, '')}.${hint ? ` ${hint}` : ''}` });
    }
    if (++count > MAX_DOCUMENTS) {
      throw new InputError({
        ...place(range[0]),
        message: `This file holds more than the limit of ${MAX_DOCUMENTS} documents.`,
      });
    }
    const document = contents && reader.document(contents);
    if (document && document.value !== null) documents.push(document);
  }
  return documents;
}

/** What text that was copied from a web page brings with it. */
function pasteHintFor(line: string): string | undefined {
  if (line.startsWith('```')) return "Remove the lines with Markdown's ```.";
  return line.includes('\u00a0') ? 'This line has a no-break space. Type an ordinary one in its place.' : undefined;
}

/** Depth is checked while the text is parsed: deep nesting costs the library quadratic time, and then its stack. */
function* parseTokens(text: string, lines: LineCounter, { maxDepth }: YamlDialect, place: Place): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // Besides the open collections, the stack holds the document and the scalar that is being read.
    if (parser.stack.length > maxDepth + 2) throw tooDeep(place(parser.offset), maxDepth);
  }
  yield* parser.end();
}

function tooDeep(position: SourcePosition, maxDepth: number): InputError {
  return new InputError({ ...position, message: `This nests deeper than the limit of ${maxDepth} levels.` });
}

/** Turns parsed nodes into plain values, and remembers where each was written. */
class Reader {
  readonly #dialect: YamlDialect;
  readonly #place: Place;
  readonly #anchors = new Map<string, { value: unknown; weight: number; height: number }>();
  readonly #offsets = new WeakMap<object, Map<string, number>>();
  #replaced: string[][] = [];
  /** The greatest depth reached inside the node that is being read. */
  #deepest = 0;
  readonly #budget: { weight: number };

  constructor(dialect: YamlDialect, place: Place, budget: { weight: number }) {
    this.#budget = budget;
    this.#dialect = dialect;
    this.#place = place;
  }

  document(root: ParsedNode): YamlDocument {
    this.#replaced = [];
    const value = this.#read(root, []);
    const where = (path: readonly PropertyKey[]): SourcePosition => {
      let [current, offset] = [value, root.range[0]];
      for (const key of path) {
        const found = this.#offsets.get(current as object)?.get(String(key));
        if (found === undefined) break;
        [current, offset] = [(current as Record<PropertyKey, unknown>)[key], found];
      }
      return this.#place(offset);
    };
    return { value, where, replaced: this.#replaced };
  }

  #read(node: ParsedNode | null, path: string[]): unknown {
    if (!node) return null;
    if (isAlias(node)) {
      const anchored = this.#anchors.get(node.source);
      if (!anchored) throw this.#error(node, `No complete anchor &${node.source} comes before this alias.`);
      this.#reach(node, path.length + anchored.height);
      this.#spend(node, anchored.weight);
      return anchored.value;
    }
    const before = { weight: this.#budget.weight, deepest: this.#deepest };
    this.#deepest = 0;
    this.#reach(node, path.length);
    const value = isScalar(node) ? this.#scalar(node) : this.#collection(node, path);
    this.#spend(node, NODE_WEIGHT + (typeof value === 'string' ? value.length : 0));
    if (node.anchor) {
      const weight = this.#budget.weight - before.weight;
      this.#anchors.set(node.anchor, { value, weight, height: this.#deepest - path.length });
    }
    this.#deepest = Math.max(this.#deepest, before.deepest);
    return value;
  }

  #collection(node: Exclude<ParsedNode, Scalar | { source: string }>, path: string[]): unknown {
    if (!isMap(node)) {
      const items = node.items.map((item, index) => this.#read(item, [...path, String(index)]));
      this.#offsets.set(items, new Map(node.items.map((item, index) => [String(index), item.range[0]])));
      return items;
    }
    const [own, merged, offsets] = [new Map<string, unknown>(), new Map<string, unknown>(), new Map<string, number>()];
    for (const pair of node.items) {
      const written = this.#read(pair.key, [...path, '?']);
      if (typeof written === 'object' && written)
        throw this.#error(pair.key, 'A key must be text. Is this a template?');
      const key = String(written);
      const value = this.#read(pair.value, [...path, key]);
      if (key === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN') {
        for (const base of [value].flat()) {
          if (!isMapping(base)) throw this.#error(pair.key, '"<<" takes a mapping, or a list of mappings.');
          for (const name of Object.keys(base).filter((one) => !merged.has(one))) {
            merged.set(name, base[name]);
            if (!own.has(name)) offsets.set(name, this.#offsets.get(base)!.get(name)!);
          }
        }
        continue;
      }
      if (own.has(key) && !this.#dialect.allowsRepeatedKeys)
        throw this.#error(pair.key, `The key "${key}" is written twice.`);
      if (pair.value?.tag === '!reset' || pair.value?.tag === '!override') this.#replaced.push([...path, key]);
      own.set(key, pair.value?.tag === '!reset' ? undefined : value);
      offsets.set(key, pair.key.range[0]);
    }
    const mapping = Object.fromEntries([...new Map([...merged, ...own])].filter(([, value]) => value !== undefined));
    this.#offsets.set(mapping, offsets);
    return mapping;
  }

  #scalar(node: Scalar.Parsed): unknown {
    const text = node.source;
    if (text.includes('\0')) throw this.#error(node, 'A value may not hold a NUL character.');
    if (node.tag?.endsWith(':binary')) return text.replace(/\s/g, '');
    const isTyped = /:(int|float|bool|null)$/.test(node.tag ?? '');
    return isTyped || (node.type === 'PLAIN' && !node.tag?.endsWith(':str')) ? this.#dialect.resolvePlain(text) : text;
  }

  /** Aliases of aliases can nest deeper than any text does. */
  #reach(node: ParsedNode, depth: number): void {
    this.#deepest = Math.max(this.#deepest, depth);
    if (depth > this.#dialect.maxDepth) throw tooDeep(this.#place(node.range[0]), this.#dialect.maxDepth);
  }

  #spend(node: ParsedNode, weight: number): void {
    this.#budget.weight += weight;
    const { maxSize } = this.#dialect;
    if (this.#budget.weight > maxSize * 2 ** 20) {
      throw this.#error(node, `With its aliases written out, this is larger than the limit of ${maxSize} MiB.`);
    }
  }

  #error(node: ParsedNode, message: string): InputError {
    return new InputError({ ...this.#place(node.range[0]), message });
  }
}

import { isAlias, isMap, isScalar, LineCounter, type ParsedNode, parseAllDocuments, type Scalar } from 'yaml';
import { InputError, type SourcePosition } from '../model/errors.ts';

const MAX_DEPTH = 100;
/** What a file may hold once its aliases are written out: a value counts as its length, plus `NODE_WEIGHT`. */
const MAX_WEIGHT = 32 * 1024 * 1024;
const NODE_WEIGHT = 32;

/** Both programs use Go's YAML library, in versions that differ on `yes`, `on` and repeated keys. */
export type Dialect = 'kubectl' | 'compose';

export interface YamlDocument {
  value: unknown;
  /** The place of a path, or of as much of it as exists. */
  where(path: readonly PropertyKey[]): SourcePosition;
  /** Paths tagged `!reset` or `!override`, whose earlier value Compose forgets. */
  replaced: string[][];
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A file's YAML or JSON documents, without the empty ones. Files that share a `budget` share the limit on size. */
export function readDocuments(text: string, file: string, dialect: Dialect, budget = { weight: 0 }): YamlDocument[] {
  const lineCounter = new LineCounter();
  const place = (offset: number): SourcePosition => ({ file, line: lineCounter.linePos(offset).line });
  const reader = new Reader(dialect, place, budget);
  const options = {
    lineCounter,
    schema: 'failsafe',
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'silent',
  } as const;
  return parseAllDocuments(text, options).flatMap(({ contents, errors: [error] }) => {
    if (error) throw new InputError({ ...place(error.pos[0]), message: `${error.message.replace(/\.$/, '')}.` });
    const document = contents && reader.document(contents);
    return document && document.value !== null ? [document] : [];
  });
}

class Reader {
  readonly #dialect: Dialect;
  readonly #place: (offset: number) => SourcePosition;
  readonly #anchors = new Map<string, { value: unknown; weight: number }>();
  readonly #offsets = new WeakMap<object, Map<string, number>>();
  #replaced: string[][] = [];
  readonly #budget: { weight: number };

  constructor(dialect: Dialect, place: (offset: number) => SourcePosition, budget: { weight: number }) {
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
    if (path.length > MAX_DEPTH)
      throw this.#error(node, `This is nested deeper than the limit of ${MAX_DEPTH} levels.`);
    if (isAlias(node)) {
      const anchored = this.#anchors.get(node.source);
      if (!anchored) throw this.#error(node, `No complete anchor &${node.source} comes before this alias.`);
      this.#spend(node, anchored.weight);
      return anchored.value;
    }
    const before = this.#budget.weight;
    const value = isScalar(node) ? this.#scalar(node) : this.#collection(node, path);
    this.#spend(node, NODE_WEIGHT + (typeof value === 'string' ? value.length : 0));
    if (node.anchor) this.#anchors.set(node.anchor, { value, weight: this.#budget.weight - before });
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
      if (own.has(key) && this.#dialect === 'compose')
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
    return isTyped || (node.type === 'PLAIN' && !node.tag?.endsWith(':str')) ? resolvePlain(text, this.#dialect) : text;
  }

  #spend(node: ParsedNode, weight: number): void {
    this.#budget.weight += weight;
    if (this.#budget.weight > MAX_WEIGHT) {
      throw this.#error(node, 'With its aliases written out, this source is larger than the limit of 32 MiB.');
    }
  }

  #error(node: ParsedNode, message: string): InputError {
    return new InputError({ ...this.#place(node.range[0]), message });
  }
}

/** Go's rules are neither YAML 1.1's nor 1.2's: `0644` is octal, while `22:22` and dates stay text. */
function resolvePlain(text: string, dialect: Dialect): unknown {
  if (/^(|~|null|Null|NULL)$/.test(text)) return null;
  if (/^(true|True|TRUE|false|False|FALSE)$/.test(text)) return /^t/i.test(text);
  if (dialect === 'kubectl' && /^([yYnN]|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF)$/.test(text)) {
    return /^(y|on)/i.test(text);
  }
  const [, sign, digits] = /^(?!_)([-+]?)(.*)$/s.exec(text.replace(/(?<=.)_/g, '')) ?? [];
  if (!digits || !/^(0x[\da-f]+|0o[0-7]+|0b[01]+|(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?)$/i.test(digits)) return text;
  const number = Number(digits.replace(/^0(?=[0-7]+$)/, '0o')) * (sign === '-' ? -1 : 1);
  // As a double, a long id would lose its last digits.
  const isLong = dialect === 'compose' && /^\d+$/.test(digits) && !Number.isSafeInteger(number);
  return isLong || !Number.isFinite(number) ? text : number;
}

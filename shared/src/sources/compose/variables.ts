import { InputError, type Problem, type SourcePosition } from '../../model/errors.ts';

const MAX_NESTING = 20;
const MAX_CHARACTERS = 16 * 1024 * 1024;

export type Values = ReadonlyMap<string, string>;

/** Values that note which names were asked for. */
export class WatchedValues extends Map<string, string> {
  readonly #asked: Set<string>;

  constructor(entries: Iterable<readonly [string, string]>, asked: Set<string>) {
    super(entries);
    this.#asked = asked;
  }

  override get(name: string): string | undefined {
    this.#asked.add(name);
    return super.get(name);
  }
}

/** Compose's `$NAME` and `${NAME:-default}`, for all the files of one project. */
export class Interpolation {
  /** Names that were used without a value or a default. */
  readonly unset = new Set<string>();
  /** By name, the variables that `${NAME:?}` demands and that have no value. */
  readonly missing = new Map<string, Problem>();
  /** By name, the word of the first `${NAME:-word}` that was used. */
  readonly fallbacks = new Map<string, string>();
  /** Names that were used without a default, or demanded, and that are unset or empty. */
  readonly blank = new Set<string>();
  #characters = 0;

  expand(text: string, values: Pick<Values, 'get'>, at: () => SourcePosition): string {
    const tokens = /\$\$|\$([a-z_]\w*)|\$\{(?:([a-z_]\w*)(\}|:?[-+?]))?|[{}]/gi;
    const refusal = (message: string): InputError => new InputError({ ...at(), message });
    const invalid = (): InputError =>
      refusal('This is not a valid ${VARIABLE}. For a dollar sign that Compose should leave alone, write $$.');
    let position = 0;

    const valueOf = (name: string): string => {
      const value = values.get(name);
      if (value === undefined) this.unset.add(name);
      if (!value) this.blank.add(name);
      this.#characters += value?.length ?? 0;
      if (this.#characters > MAX_CHARACTERS) throw refusal('The variables expand to more than the limit of 16 MiB.');
      return value ?? '';
    };

    const operate = (name: string, operator: string, depth: number, isUsed: boolean): string => {
      const value = values.get(name);
      const isSet = operator.startsWith(':') ? Boolean(value) : value !== undefined;
      const takesWord = operator.endsWith('+') === isSet;
      const word = read(depth + 1, isUsed && takesWord);
      if (!isUsed) return '';
      if (!takesWord) return isSet ? valueOf(name) : '';
      if (operator.endsWith('-') && !this.fallbacks.has(name)) this.fallbacks.set(name, word);
      if (!operator.endsWith('?')) return word;
      const message = `The variable ${name} needs a value${word && ` (${word})`}. Give it in "vars" or "secrets".`;
      this.blank.add(name);
      if (!this.missing.has(name)) this.missing.set(name, { ...at(), message });
      return '';
    };

    // A branch that is not taken is still read, to find its end.
    const read = (depth: number, isUsed: boolean): string => {
      if (depth > MAX_NESTING) throw refusal(`Variables are nested deeper than the limit of ${MAX_NESTING} levels.`);
      let [result, open] = ['', 0];
      for (let match; (match = tokens.exec(text));) {
        const [token, bare, braced, operator] = match;
        result += text.slice(position, match.index);
        position = tokens.lastIndex;
        if (token === '${') throw invalid();
        if (token === '}' && depth && !open) return result;
        if (token === '{' || token === '}') open += token === '{' ? 1 : -1;
        if (bare || operator === '}') result += isUsed ? valueOf((bare ?? braced)!) : '';
        else result += operator ? operate(braced!, operator, depth, isUsed) : token[0];
      }
      if (depth) throw invalid();
      return result + text.slice(position);
    };
    return read(0, true);
  }
}

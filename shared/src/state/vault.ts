import { randomBytes } from 'node:crypto';
import type { Diagnosis } from '../model/environment.ts';
import type { StoredState } from './stored.ts';

export const MASK = '***';
/** A shorter value would blank out ordinary words and numbers, and hide nothing by it. */
const MIN_MASKED = 4;
const MAX_MASKS = 500;

/** The secret values of one run: those that it keeps for the next, and those that must never be shown. */
export class Vault {
  readonly #kept: Map<string, string>;
  readonly #masks: Set<string>;

  constructor({ kept, masks }: Pick<StoredState, 'kept' | 'masks'>) {
    this.#kept = new Map(Object.entries(kept));
    this.#masks = new Set(masks);
  }

  kept(name: string): string | undefined {
    return this.#kept.get(name);
  }

  /** Hexadecimal by default, which needs no escaping in a URL, a shell or SQL. */
  keep(name: string, make: () => string = () => randomBytes(16).toString('hex')): string {
    if (!this.#kept.has(name)) this.#kept.set(name, make());
    return this.hide(this.#kept.get(name)!);
  }

  hide(value: string): string {
    this.#masks.add(value);
    return value;
  }

  contents(): Pick<StoredState, 'kept' | 'masks'> {
    const kept = Object.fromEntries(this.#kept);
    return { kept, masks: [...new Set([...[...this.#masks].slice(-MAX_MASKS), ...this.#kept.values()])] };
  }
}

export type Redact = (text: string) => string;

/** Masks each value as it is, line by line, and in the encodings that an application is likely to print. */
export function redactor(values: string[]): Redact {
  const forms = values.flatMap((value) => {
    const lines = value
      .split(/\r?\n/)
      .map((line) => line.trim())
      .filter((line) => line.length >= MIN_MASKED);
    if (!lines.length) return [];
    const base64 = Buffer.from(value).toString('base64').replace(/=+$/, '');
    return [
      ...lines,
      base64,
      ...withinBase64(value),
      encodeURIComponent(Buffer.from(value).toString()),
      JSON.stringify(value).slice(1, -1),
    ];
  });
  const longestFirst = [...new Set(forms)].sort((a, b) => b.length - a.length);
  return (text) =>
    longestFirst.reduce((masked, form) => (masked.includes(form) ? masked.replaceAll(form, MASK) : masked), text);
}

/** The value inside a longer encoded text, such as `user:password`, where it can start at any of three offsets. */
function withinBase64(value: string): string[] {
  const bytes = Buffer.from(value);
  return [0, 1, 2]
    .map((skip) => bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)).toString('base64'))
    .filter((form) => form.length >= 2 * MIN_MASKED);
}

export function redactDiagnosis(diagnosis: Diagnosis, redact: Redact): Diagnosis {
  // Cut only after masking: half of a secret would no longer match.
  const clean =
    (limit: number) =>
    (text: string): string =>
      redact(text).slice(0, limit);
  const { summary, advice, events, logs } = diagnosis;
  return {
    ...diagnosis,
    summary: clean(2000)(summary),
    advice: advice && clean(1000)(advice),
    events: events.map(clean(500)),
    logs: logs.map(clean(500)),
  };
}

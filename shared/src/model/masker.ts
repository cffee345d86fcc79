import stripAnsi from 'strip-ansi';
import type { Diagnosis } from './environment.ts';
import { formsOf, type SecretForm } from './secret-forms.ts';

export const MASK = '***';

const CONTROL_CHARACTER = /[^\P{Cc}\n\t]/gu;

/** Makes text safe to show: it hides the secret values that it has been told of, and drops a terminal's escapes. */
export class Masker {
  readonly #values = new Set<string>();
  #forms: SecretForm[] = [];

  constructor(values: string[] = []) {
    this.add(values);
  }

  add(values: string[]): void {
    const added = [...new Set(values)].filter((value) => !this.#values.has(value));
    if (!added.length) return;
    for (const value of added) this.#values.add(value);
    // The longest comes first, since one secret may hold another.
    this.#forms = [...this.#forms, ...added.flatMap(formsOf)].sort((a, b) => b.length - a.length);
  }

  readonly mask = (text: string): string => {
    const masked = this.hideSecrets(text);
    const printable = stripAnsi(masked).replace(CONTROL_CHARACTER, '');
    // A colour in the middle of a secret would have kept it from matching.
    return printable === masked ? masked : this.hideSecrets(printable);
  };

  /** For data, such as a ConfigMap's, whose other characters must stay as they are. */
  readonly hideSecrets = (text: string): string =>
    this.#forms.reduce((masked, form) => form.replaceIn(masked, MASK), text);
}

/** A diagnosis as it is stored. It is cut only after masking, as half of a secret would no longer match. */
export function shortenDiagnosis(diagnosis: Diagnosis, { mask }: Masker): Diagnosis {
  const { summary, advice, events, logs } = diagnosis;
  return {
    ...diagnosis,
    summary: mask(summary).slice(0, 2000),
    advice: advice && mask(advice).slice(0, 1000),
    events: events.map((event) => mask(event).slice(0, 500)),
    logs: logs.map((line) => mask(line).slice(0, 500)),
  };
}

import { parseArgs } from 'node:util';

const FLAGS = {
  runs: { type: 'string' },
  tools: { type: 'string' },
  steps: { type: 'string' },
  peers: { type: 'boolean', default: false },
  small: { type: 'boolean', default: false },
} as const;

export interface Options {
  suites: string[];
  runs: number;
  /** The headline's tools and steps, with commas between. Default: all. */
  tools?: string;
  steps?: string;
  /** Helm and kubectl in the wide suites too, and in every run. */
  peers: boolean;
  /** The least input that shows that a suite works. */
  small: boolean;
}

export function readOptions(): Options {
  const { values, positionals } = parseArgs({ options: FLAGS, allowPositionals: true });
  const runs = Number(values.runs ?? (values.small ? 1 : 5));
  if (!Number.isInteger(runs) || runs < 1) throw new Error(`--runs is "${values.runs}". Use a whole number above 0.`);
  return { ...values, suites: positionals, runs };
}

/** Those of the `choices` that a flag lists, in any case. Without the flag, all. */
export function chosen<T extends string>(choices: readonly T[], list: string | undefined): T[] {
  const words = list?.toLowerCase().split(',');
  const unknown = words?.find((word) => !choices.some((choice) => choice.toLowerCase() === word));
  if (unknown !== undefined) throw new Error(`"${unknown}" is none of ${choices.join(', ')}.`);
  return choices.filter((choice) => words?.includes(choice.toLowerCase()) ?? true);
}

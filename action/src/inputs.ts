import { getInput } from '@actions/core';
import { InputError, parseDuration } from '@slipway/core';
import { parsePairs } from './pairs.ts';

const COMMANDS = ['auto', 'up', 'down', 'gc', 'platforms'] as const;
export type Command = Exclude<(typeof COMMANDS)[number], 'auto'>;

/** The inputs of action.yml, which describes them. */
export interface Inputs {
  command: Command | 'auto';
  config?: string;
  directory: string;
  kubeconfig?: string;
  context?: string;
  oidcAudience?: string;
  systemNamespace?: string;
  vars: Record<string, string>;
  secrets: Record<string, string>;
  images: Record<string, string>;
  registry?: string;
  name?: string;
  pr?: number;
  sha?: string;
  label?: string;
  allowForks: boolean;
  ttl?: string;
  timeout?: string;
  keepOnFailure: boolean;
  wait: boolean;
  sleepAfter?: string;
  dryRun: boolean;
  comment: boolean;
  environment: string;
  githubToken?: string;
}

export function readInputs(): Inputs {
  const pr = matching('pr', /^[1-9]\d{0,14}$/, "a pull request's number");
  const command = matching('command', new RegExp(`^(${COMMANDS.join('|')})$`), `one of ${COMMANDS.join(', ')}`);
  return {
    command: (command ?? 'auto') as Inputs['command'],
    config: text('config'),
    directory: text('directory') ?? '.',
    kubeconfig: kubeconfig(),
    context: text('context'),
    oidcAudience: text('oidc-audience'),
    systemNamespace: text('system-namespace'),
    vars: parsePairs(getInput('vars'), 'vars'),
    secrets: parsePairs(getInput('secrets'), 'secrets'),
    images: parsePairs(getInput('images'), 'images'),
    registry: text('registry'),
    name: text('name'),
    pr: pr ? Number(pr) : undefined,
    sha: matching('sha', /^[0-9a-f]{7,64}$/, "a commit's hash"),
    label: text('label'),
    allowForks: flag('allow-forks', false),
    ttl: duration('ttl'),
    timeout: duration('timeout'),
    keepOnFailure: flag('keep-on-failure', false),
    wait: flag('wait', false),
    sleepAfter: duration('sleep-after'),
    dryRun: flag('dry-run', false),
    comment: flag('comment', true),
    // Only an empty value that is really there turns deployments off.
    environment: process.env.INPUT_ENVIRONMENT?.trim() ?? 'preview',
    githubToken: text('github-token'),
  };
}

/** An expression whose value is missing gives an empty input, which counts as none. */
function text(name: string): string | undefined {
  return getInput(name) || undefined;
}

function matching(name: string, pattern: RegExp, expected: string): string | undefined {
  const value = text(name);
  if (value === undefined || pattern.test(value)) return value;
  throw new InputError(`The input "${name}" must be ${expected}, not ${JSON.stringify(value.slice(0, 100))}.`);
}

function flag(name: string, fallback: boolean): boolean {
  const value = matching(name, /^(true|false)$/i, 'true or false');
  return value ? value.toLowerCase() === 'true' : fallback;
}

function duration(name: string): string | undefined {
  const value = text(name);
  if (value) parseDuration(value, `The input "${name}"`);
  return value;
}

/** YAML and JSON both need a colon, and base64 has none. */
function kubeconfig(): string | undefined {
  const value = text('kubeconfig');
  if (!value || value.includes(':')) return value;
  const decoded = Buffer.from(value, 'base64').toString();
  if (/\bclusters"?\s*:/.test(decoded)) return decoded;
  throw new InputError(
    'The input "kubeconfig" must be the text of a kubeconfig, or its base64. For a file, set the variable KUBECONFIG.',
  );
}

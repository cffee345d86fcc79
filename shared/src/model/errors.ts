import type { Diagnosis, Environment } from './environment.ts';

export interface SourcePosition {
  /** Relative to the checkout. */
  file: string;
  line?: number;
  column?: number;
}

export interface Problem extends Partial<SourcePosition> {
  message: string;
  /** In code, where a line holds more than in a config, the column is shown too. */
  isInCode?: boolean;
}

/** A failure whose message is complete: a front end shows it without a stack. */
export class SlipwayError extends Error {
  override name = 'SlipwayError';
}

/** The user's files, flags or inputs are wrong, and nothing was changed. */
export class InputError extends SlipwayError {
  override name = 'InputError';
  readonly problems: Problem[];

  constructor(problems: string | Problem | Problem[]) {
    const list = typeof problems === 'string' ? [{ message: problems }] : [problems].flat();
    super(list.map(describeProblem).join('\n'));
    this.problems = list;
  }
}

export class NotFoundError extends SlipwayError {
  override name = 'NotFoundError';
}

/** Something else holds the environment, or its state doesn't allow the request. */
export class ConflictError extends SlipwayError {
  override name = 'ConflictError';
}

/** The request would pass a limit that the operator set. */
export class LimitError extends SlipwayError {
  override name = 'LimitError';
}

/** Ends a rollout, with the cause. */
export class DiagnosedError extends SlipwayError {
  override name = 'DiagnosedError';
  readonly diagnosis: Diagnosis;

  constructor(diagnosis: Omit<Diagnosis, 'events' | 'logs'> & Partial<Diagnosis>) {
    const whole = { events: [], logs: [], ...diagnosis };
    super(describeDiagnosis(whole));
    this.diagnosis = whole;
  }
}

/** An image could not be built. Nothing in the cluster was changed. */
export class BuildError extends DiagnosedError {
  override name = 'BuildError';
}

/** What became of an environment after its rollout failed. */
export interface Aftermath {
  outcome: 'removed' | 'rolled-back' | 'kept';
  /** As it now stands; absent once removed. */
  environment?: Environment;
  /** What could not be undone, a sentence each. */
  leftovers: string[];
}

export class RolloutError extends DiagnosedError {
  override name = 'RolloutError';
  readonly aftermath: Aftermath;

  constructor(diagnosis: Diagnosis, aftermath: Aftermath) {
    super(diagnosis);
    this.aftermath = aftermath;
    this.message = [this.message, describeAftermath(aftermath), ...aftermath.leftovers].join('\n');
  }
}

export function describeAftermath({ outcome, environment, leftovers }: Aftermath): string {
  if (outcome === 'removed')
    return `The environment ${leftovers.length ? 'could not be removed whole' : 'was removed'}.`;
  if (outcome === 'rolled-back') return 'The last good revision is running again.';
  return `The environment is left as it is${environment ? `, in the namespace ${environment.namespace}` : ''}.`;
}

export function describeDiagnosis({ summary, advice, events, logs }: Diagnosis): string {
  const block = (title: string, lines: string[]): string[] =>
    lines.length ? [title, ...lines.map((line) => `  ${line}`)] : [];
  return [summary, ...block('Its last lines:', logs), ...block('Events:', events), ...(advice ? [advice] : [])].join(
    '\n',
  );
}

function describeProblem({ file, line, column, isInCode, message }: Problem): string {
  return file ? `${file}${line ? `:${line}` : ''}${isInCode ? `:${column}` : ''}: ${message}` : message;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

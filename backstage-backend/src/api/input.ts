import { InputError } from '@slipway/core';
import type * as z from 'zod';

const MAX_PROBLEMS = 10;

/** As a form calls them. Any other field goes by its name in the request. */
const LABELS = new Map([
  ['entityRef', 'The component'],
  ['ref', 'The branch'],
  ['name', 'The name'],
  ['ttl', 'The lifetime'],
  ['vars', 'The variables'],
  ['cluster', 'The cluster'],
  ['duration', 'The time'],
  ['engine', 'The engine'],
  ['search', 'The search'],
]);
const TYPES = new Map([
  ['string', 'text'],
  ['number', 'a number'],
  ['int', 'a whole number'],
  ['boolean', 'true or false'],
  ['array', 'a list'],
]);

/** One field of a request is wrong, and a form can show the message beside it. */
export class FieldError extends InputError {
  readonly field?: string;

  constructor(field: string | undefined, message: string) {
    super(message);
    this.field = field;
  }
}

export function parse<T extends z.ZodType>(schema: T, input: unknown): z.output<T> {
  const { data, error } = schema.safeParse(input, { reportInput: true });
  if (!error) return data;
  const issues = error.issues.slice(0, MAX_PROBLEMS);
  const sentences = issues.map((issue) => `${subjectOf(issue.path)} ${complaintOf(issue)}.`);
  throw new FieldError(issues[0]!.path[0]?.toString(), sentences.join('\n'));
}

function subjectOf([field, key]: PropertyKey[]): string {
  if (field === undefined) return 'The request';
  if (field === 'vars' && key !== undefined) return `The variable ${String(key)}`;
  return LABELS.get(String(field)) ?? `"${String(field)}"`;
}

function complaintOf(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined ? 'is missing' : `must be ${TYPES.get(issue.expected) ?? 'a JSON object'}`;
    case 'too_big':
      return issue.origin === 'string'
        ? `is too long. Use at most ${issue.maximum} characters`
        : `must be at most ${issue.maximum}`;
    case 'too_small':
      return issue.origin === 'string' ? 'must not be empty' : `must be at least ${issue.minimum}`;
    case 'invalid_value':
      return `must be one of: ${issue.values.join(', ')}`;
    case 'unrecognized_keys':
      return `has no field ${JSON.stringify(issue.keys[0]!.slice(0, 100))}. Leave it out`;
    case 'custom':
      return issue.message;
    default:
      return 'is not valid';
  }
}

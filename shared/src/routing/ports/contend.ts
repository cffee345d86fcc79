import pRetry from 'p-retry';
import { ConflictError } from '../../model/errors.ts';
import { hasCode } from '../../kube/errors.ts';

/** The shared object is not yet as the attempt needs it. */
export class Unsettled extends ConflictError {}

/** Repeats a read and its conditional write until no other writer got in between. Each loss is another's progress. */
export function contend<T>(signal: AbortSignal | undefined, attempt: () => Promise<T>): Promise<T> {
  return pRetry(attempt, {
    retries: Infinity,
    maxRetryTime: 300_000,
    minTimeout: 15,
    maxTimeout: 1_000,
    factor: 1.5,
    randomize: true,
    signal,
    shouldRetry: ({ error }) => error instanceof Unsettled || hasCode(error, 409),
  });
}

/** For `.catch` on an update: an object that went meanwhile is one more lost race. */
export function vanished(error: unknown): never {
  throw hasCode(error, 404) ? new Unsettled(error.message) : error;
}

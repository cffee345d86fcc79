import type { OnProgress } from '../model/environment.ts';
import { Masker } from '../model/masker.ts';
import type { Cluster } from '../kube/cluster.ts';

/**
 * The fields that hold Slipway's own names, addresses and states. Front ends act on them, so they must stay whole even
 * where a secret happens to be a word such as "shop" or "ready". Every other field is masked.
 */
const OWN_FIELDS = new Set(
  `access action at cause container containers createdAt engine expiresAt host kind name namespace needs outcome owner
  path platforms pod protocol reason repo service services sha state status type updatedAt url via`.split(/\s+/),
);

type Command<A extends unknown[], R> = (cluster: Cluster, ...args: A) => R | Promise<R>;

/**
 * The one place where a command's output is masked: its result, what it streams, its progress and its errors. Each call
 * gets a masker of its own, which learns an environment's secrets when its state is read or its config is planned.
 */
export function withMasking<A extends unknown[], R>(
  command: Command<A, R>,
): (cluster: Cluster, ...args: A) => Promise<R> {
  return async (cluster, ...args) => {
    const masker = new Masker();
    try {
      const requests = args.map((request) => withMaskedProgress(request, masker)) as A;
      return maskOutput(await command({ ...cluster, masker }, ...requests), masker);
    } catch (error) {
      throw maskError(error, masker);
    }
  };
}

function withMaskedProgress(request: unknown, masker: Masker): unknown {
  const { onProgress } = Object(request) as { onProgress?: OnProgress };
  if (!onProgress) return request;
  const masked: OnProgress = (progress) =>
    onProgress(progress.type === 'secrets' ? progress : maskOutput(progress, masker));
  return { ...(request as object), onProgress: masked };
}

function maskOutput<T>(output: T, masker: Masker, field = ''): T {
  if (typeof output === 'string') return OWN_FIELDS.has(field) ? output : (masker.mask(output) as T);
  if (typeof output !== 'object' || output === null) return output;
  if (Array.isArray(output)) return output.map((item: unknown) => maskOutput(item, masker, field)) as T;
  if (output instanceof Error) return maskError(output, masker);
  if (Object.prototype.toString.call(output) === '[object AsyncGenerator]')
    return maskStream(output as unknown as AsyncGenerator, masker) as T;
  if (!isPlainObject(output)) return output;
  return Object.fromEntries(Object.entries(output).map(([key, value]) => [key, maskOutput(value, masker, key)])) as T;
}

async function* maskStream(stream: AsyncGenerator, masker: Masker): AsyncGenerator {
  try {
    for await (const item of stream) yield maskOutput(item, masker);
  } catch (error) {
    throw maskError(error, masker);
  }
}

/** Helm and the API server quote what they were given. The error is changed in place, so that it keeps its class. */
function maskError<T>(error: T, masker: Masker): T {
  if (!(error instanceof Error)) return error;
  const fields = { ...error, message: error.message, stack: error.stack, cause: error.cause };
  for (const [key, value] of Object.entries(fields)) {
    const masked = maskOutput(value, masker, key);
    if (masked !== value) Object.defineProperty(error, key, { value: masked, writable: true, configurable: true });
  }
  return error;
}

function isPlainObject(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

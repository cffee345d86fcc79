import type { OnProgress } from '../model/environment.ts';
import { Masker } from '../model/masker.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { KubeObject } from '../kube/object.ts';
import { maskObject } from './masked-object.ts';

/**
 * The fields that hold Slipway's own names, addresses and states. Front ends act on them, so they must stay whole even
 * where a secret happens to be a word such as "shop" or "ready". Every other field is masked.
 */
const OWN_FIELDS = new Set(
  `access action at branch cause command container containers createdAt engine expiresAt githubHost host how image kind
  lastDeploy name namespace needs outcome owner path platforms pod protocol reason repo service services sha state
  status type updatedAt url usedAt via`.split(/\s+/),
);

/**
 * The one place where commands' output is masked: their results, what they stream, their progress and their errors.
 * Each call gets a masker of its own, which learns an environment's secrets when its state is read or its config planned.
 */
export function masked<Args extends unknown[], Output extends Promise<unknown> | AsyncGenerator>(
  command: (cluster: Cluster, ...args: Args) => Output,
): typeof command {
  return (cluster, ...args) => {
    const masker = new Masker();
    const requests = args.map((request) => withMaskedProgress(request, masker)) as Args;
    const output = command({ ...cluster, masker }, ...requests);
    if (isStream(output)) return maskStream(output, masker) as Output;
    return output.then(
      (result) => maskOutput(result, masker),
      (error: unknown) => Promise.reject(maskError(error, masker)),
    ) as Output;
  };
}

function withMaskedProgress(request: unknown, masker: Masker): unknown {
  const { onProgress } = Object(request) as { onProgress?: OnProgress };
  if (!onProgress) return request;
  const report: OnProgress = (progress) =>
    onProgress(progress.type === 'secrets' ? progress : maskOutput(progress, masker));
  return { ...(request as object), onProgress: report };
}

function maskOutput<T>(output: T, masker: Masker, field = ''): T {
  if (typeof output === 'string') return OWN_FIELDS.has(field) ? output : (masker.mask(output) as T);
  if (typeof output !== 'object' || output === null) return output;
  if (Array.isArray(output)) return output.map((item: unknown) => maskOutput(item, masker, field)) as T;
  if (output instanceof Error) return maskError(output, masker);
  if (!isPlainObject(output)) return output;
  if ('apiVersion' in output && 'metadata' in output) return maskObject(output as unknown as KubeObject, masker) as T;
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
    const shown = maskOutput(value, masker, key);
    if (shown !== value) Object.defineProperty(error, key, { value: shown, writable: true, configurable: true });
  }
  return error;
}

function isStream(value: unknown): value is AsyncGenerator {
  return Symbol.asyncIterator in Object(value);
}

function isPlainObject(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

import { LimitError } from '../model/errors.ts';
import type { Pass } from './draft.ts';
import { amountOf } from '../kube/quantity.ts';
import { totalRequests, totalStorage } from './summary.ts';

const count = (amount: number): string => String(amount);
const mebibytes = (bytes: number): string => `${Math.ceil(bytes / 2 ** 20)}Mi`;

export function overLimit(what: string, remedy: string, flag: string): LimitError {
  return new LimitError(
    `${what}. ${remedy}, or ask an operator to raise the limit with \`slipway install --${flag}\`.`,
  );
}

/** Refuses a plan that the installation's limits, or the quota made from them, would stop halfway. */
export const checkSize: Pass = (draft, { settings }) => {
  const objects = draft.objects.map(({ object }) => object);
  const { limits } = settings;
  const { cpu, memory, pods } = totalRequests(objects, settings);
  const checks: [
    used: number,
    limit: string | number,
    show: (amount: number) => string,
    unit: string,
    remedy: string,
    flag: string,
  ][] = [
    [objects.length, limits.objects, count, 'objects', 'Leave some out of the preview', 'max-objects'],
    [
      Buffer.byteLength(JSON.stringify(objects)),
      limits.bytes,
      mebibytes,
      'of objects',
      'Build large files into an image',
      'max-bytes',
    ],
    [pods, limits.pods, count, 'pods', 'Lower "replicas"', 'max-pods'],
    [cpu, limits.cpu, count, 'cores', 'Lower "resources.requests"', 'max-cpu'],
    [memory, limits.memory, mebibytes, 'of memory', 'Lower "resources.requests"', 'max-memory'],
    [
      pods > limits.pods ? 0 : totalStorage(objects),
      limits.storage,
      mebibytes,
      'of storage',
      'Lower the "size" of its volumes',
      'max-storage',
    ],
  ];
  for (const [used, limit, show, unit, remedy, flag] of checks) {
    if (used > amountOf(limit))
      throw overLimit(`The environment asks for ${show(used)} ${unit}, over its quota of ${limit}`, remedy, flag);
  }
};

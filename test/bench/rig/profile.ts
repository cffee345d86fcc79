import type { Seen } from '../../harness/proxy.ts';

export const PARTS = [
  'Starting, and the handshakes',
  'Reading, planning, the Namespace and the lock',
  'Applying the objects',
  'Waiting for the pods',
  'Waiting for the router and kube-proxy',
  'Storing the revision, unlocking and exiting',
];

/** The seconds that a deploy spent in each of the parts, by when its requests reached the proxy and left it. */
export function profileOf(requests: Seen[], start: number, end: number, readyAt = 0): number[] {
  const applies = requests.filter(
    ({ method, path }) => method === 'PATCH' && /\/(resourcequotas|deployments)\//.test(path),
  );
  if (!applies.length) return [];
  const applied = Math.max(...applies.map(({ answeredAt = 0 }) => answeredAt));
  const closing = requests.find(
    ({ method, path, cameAt }) => method !== 'GET' && !path.includes('rollout-marker') && cameAt > applied,
  );
  const ready = Math.max(applied, readyAt);
  const marks = [start, requests[0]!.cameAt, applies[0]!.cameAt, applied, ready, closing?.cameAt ?? end, end];
  return PARTS.map((_, index) => (marks[index + 1]! - marks[index]!) / 1000);
}

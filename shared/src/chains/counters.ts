import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import pMap from 'p-map';
import * as z from 'zod';
import type { ChainCounters } from '../model/environment.ts';
import { openTunnel } from '../kube/port-forward.ts';
import type { KubeClient } from '../kube/client.ts';
import { isLeaving, type Pod, statusesOf } from '../kube/pods.ts';
import { PROXY_CONTAINER } from './placement/names.ts';
import { ADMIN_PORT } from '../model/proxy.ts';

const TIMEOUT_MS = 5000;
const MAX_BYTES = 1024 * 1024;

/** Any container can take the proxy's name, so its answer is checked. */
const countersSchema = z.array(
  z.object({
    chain: z.string().max(300),
    element: z.string().max(300),
    calls: z.number(),
    dropped: z.number(),
    errors: z.number(),
    values: z.record(z.string(), z.number()),
  }),
);

/** Each element's counters since its proxy started, summed over the proxies that answer. */
export async function readChainCounters(client: KubeClient, namespace: string, pods: Pod[]): Promise<ChainCounters[]> {
  const proxies = pods.filter(
    (pod) => !isLeaving(pod) && statusesOf(pod).some(({ name, started }) => name === PROXY_CONTAINER && started),
  );
  const { signal } = client.under(AbortSignal.timeout(TIMEOUT_MS));
  // A pod can go at any moment, and the rest of a status is worth having without its counters.
  const reports = await pMap(
    proxies,
    ({ metadata }) => ask(client.with(signal), namespace, metadata.name).catch(() => []),
    {
      concurrency: 16,
    },
  );
  const sums = new Map<string, ChainCounters>();
  for (const counters of reports.flat()) {
    const key = `${counters.chain}/${counters.element}`;
    const sum = sums.get(key);
    if (!sum) {
      sums.set(key, counters);
      continue;
    }
    for (const figure of ['calls', 'dropped', 'errors'] as const) sum[figure] += counters[figure];
    const values = new Map(Object.entries(sum.values));
    for (const [name, value] of Object.entries(counters.values)) values.set(name, (values.get(name) ?? 0) + value);
    sum.values = Object.fromEntries(values);
  }
  return [...sums.values()].sort((a, b) => a.chain.localeCompare(b.chain));
}

/** A port-forward, unlike the API server's pod proxy, gets past the namespace's NetworkPolicy. */
async function ask(client: KubeClient, namespace: string, name: string): Promise<ChainCounters[]> {
  const tunnel = await openTunnel(client, { namespace, name, port: ADMIN_PORT });
  try {
    const request = get({ createConnection: () => tunnel, signal: client.signal }).on('error', () => {});
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    return Number(response.headers['content-length']) <= MAX_BYTES ? countersSchema.parse(await json(response)) : [];
  } finally {
    tunnel.destroy();
  }
}

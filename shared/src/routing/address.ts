import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../kube/object.ts';

interface AddressStatus {
  loadBalancer?: { ingress?: { ip?: string; hostname?: string }[] };
  addresses?: { value: string }[];
}

/** Of a Service, an Ingress or a Gateway. */
export function addressesOf(object: KubeObject | undefined): string[] {
  const { loadBalancer, addresses = [] } = (object?.status ?? {}) as AddressStatus;
  const assigned = loadBalancer?.ingress?.flatMap(({ ip, hostname }) => ip ?? hostname ?? []) ?? [];
  return [...assigned, ...addresses.map(({ value }) => value)];
}

/**
 * Waits for a load balancer's addresses until the object is `patience` old, so that a cluster which assigns none delays
 * only the first run. It polls because the right to `get` one name, unlike `watch`, reveals nothing else.
 */
export async function awaitAddresses(
  read: () => Promise<KubeObject | undefined>,
  patience: number,
  signal: AbortSignal | undefined,
): Promise<string[]> {
  const started = Date.now();
  for (let pause = 25; ; pause = Math.min(pause * 1.5, 2_000)) {
    const object = await read();
    const addresses = addressesOf(object);
    const since = Math.min(started, Date.parse(object?.metadata.creationTimestamp ?? '') || 0);
    if (addresses.length || Date.now() - since > patience) return addresses;
    await sleep(pause, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}

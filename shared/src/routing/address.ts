import { setTimeout as sleep } from 'node:timers/promises';
import type { ExposureSettings } from '../config/exposure-settings.ts';
import type { KubeClient } from '../kube/client.ts';
import { ignoring } from '../kube/errors.ts';
import type { KubeObject, ObjectType } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';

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

/** An environment's object of this type that has an address, or else the Service in front of the router's pods. */
export async function findAddressBearer(
  client: KubeClient,
  { routerService }: ExposureSettings,
  type: ObjectType,
  namespace: string | undefined,
): Promise<KubeObject | undefined> {
  const [service, own] = await Promise.all([
    routerService && client.get({ ...TYPES.service, ...routerService }).catch(ignoring(403)),
    namespace ? client.list({ ...type, namespace }) : undefined,
  ]);
  // A controller may take a minute to copy its Service's address to a route.
  const bearers = [...(own?.items ?? []), ...(service ? [service] : [])];
  return bearers.find((one) => addressesOf(one).length) ?? bearers[0];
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

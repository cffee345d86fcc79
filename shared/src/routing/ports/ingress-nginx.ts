import { isDeepStrictEqual } from 'node:util';
import type { V1ConfigMap } from '@kubernetes/client-node';
import { NAMESPACE_PREFIX } from '../../kube/names.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { Raw } from '../../kube/object.ts';
import { TYPES } from '../../kube/resources.ts';
import { MANAGER } from '../../kube/labels.ts';
import { serviceFor } from '../backends.ts';
import type { Transport } from '../../config/expose.ts';
import type { L4Settings } from '../../config/exposure-settings.ts';
import { contend, Unsettled, vanished } from './contend.ts';
import type { Driver } from './driver.ts';
import { holdingsOf, type Port, serviceRef, type SharedService, slotOf } from './ledger.ts';

type ConfigMap = Raw<V1ConfigMap>;

const TRANSPORTS = ['tcp', 'udp'] as const;

/**
 * An entry names a Service that is called after the port, so it follows from the claim alone. Where the port leads is
 * then up to an object of the environment, which is updated and rolled back with the rest.
 */
export const ingressNginx: Driver = {
  route: (port, backend) => [serviceFor(`slipway-${slotOf(port)}`, { ...backend, port: port.port })],

  async occupied(client, l4) {
    const lists = TRANSPORTS.map(async (protocol) =>
      Object.entries((await read(client, l4, protocol))?.data ?? {})
        .filter(([key, value]) => !isEntryOfOurs({ protocol, port: Number(key) }, value))
        .map(([key, value]) => ({
          protocol,
          port: Number(key),
          by: `${value} (in the ConfigMap ${l4.namespace}/${l4.configMaps[protocol]})`,
        })),
    );
    return (await Promise.all(lists)).flat();
  },

  async sync(client, l4) {
    await Promise.all(TRANSPORTS.map((protocol) => contend(client.signal, () => syncOnce(client, l4, protocol))));
  },
};

async function syncOnce(client: KubeClient, l4: L4Settings, protocol: Transport): Promise<void> {
  const current = await read(client, l4, protocol);
  const holdings = holdingsOf(await client.get<SharedService>(serviceRef(l4))).filter(
    (one) => one.protocol === protocol,
  );
  const others = Object.entries(current?.data ?? {}).filter(([key, value]) => {
    const port = Number(key);
    return port < l4.from || port > l4.to || !isEntryOfOurs({ protocol, port }, value);
  });
  const data = Object.fromEntries([...holdings.map((one) => [one.port, one.namespace + entryEnd(one)]), ...others]);
  if (isDeepStrictEqual(data, current?.data ?? {})) return;
  const metadata = { namespace: l4.namespace, name: l4.configMaps[protocol] };
  if (current) await client.update({ ...current, data }).catch(vanished);
  else await client.apply({ ...TYPES.configMap, metadata }, { fieldManager: `${MANAGER}-ports`, force: false });
  // The Service may have changed since it was read, so only a pass that finds nothing to do is the last.
  throw new Unsettled(`The ConfigMap ${metadata.namespace}/${metadata.name} keeps changing.`);
}

function read(client: KubeClient, l4: L4Settings, protocol: Transport): Promise<ConfigMap | undefined> {
  return client.get<ConfigMap>({ ...TYPES.configMap, namespace: l4.namespace, name: l4.configMaps[protocol] });
}

function entryEnd(port: Port): string {
  return `/slipway-${slotOf(port)}:${port.port}`;
}

function isEntryOfOurs(port: Port, value: string): boolean {
  return value.startsWith(NAMESPACE_PREFIX) && value.endsWith(entryEnd(port));
}

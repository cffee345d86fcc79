import { isDeepStrictEqual } from 'node:util';
import type { V1ConfigMap } from '@kubernetes/client-node';
import type { Transport } from '../../../config/expose.ts';
import type { L4Settings } from '../../../config/exposure-settings.ts';
import { literal, resourcesOf, type Validation } from '../../../kube/admission.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { MANAGER } from '../../../kube/labels.ts';
import { NAMESPACE_PREFIX } from '../../../kube/names.ts';
import type { Raw } from '../../../kube/object.ts';
import { rule } from '../../../kube/rbac.ts';
import { TYPES } from '../../../kube/resources.ts';
import { serviceFor } from '../../backends.ts';
import { argumentValue } from '../../facts.ts';
import { nameFlag, parseFlags } from '../../flags.ts';
import { holdingsOf, type Port, serviceRef, type SharedService, portKey } from '../../ports/shared-service.ts';
import { retryOnConflict, TryAgain, retryIfGone } from '../../ports/store.ts';
import type { PortDriver } from '../../router.ts';
import { isInPool } from '../../validations.ts';

type ConfigMap = Raw<V1ConfigMap>;

const TRANSPORTS = ['tcp', 'udp'] as const;

/**
 * An entry names a Service that is called after the port, so it follows from the claim alone. Where the port leads is
 * then up to an object of the environment, which is updated and rolled back with the rest.
 */
export const ports: PortDriver = {
  name: 'ingress-nginx',

  detect({ flags, args, previous }) {
    const given = parseFlags({ l4TcpConfigmap: nameFlag, l4UdpConfigmap: nameFlag }, flags);
    const found = (protocol: Transport): string =>
      argumentValue(args, `${protocol}-services-configmap`)?.split('/')[1] ?? configMapsOf(previous)[protocol];
    return { configMaps: { tcp: given.l4TcpConfigmap ?? found('tcp'), udp: given.l4UdpConfigmap ?? found('udp') } };
  },

  fault(l4, args) {
    if (args.some((arg) => /^--(tcp|udp)-services-configmap/.test(arg))) return undefined;
    const flags = TRANSPORTS.map((one) => `--${one}-services-configmap=${l4.namespace}/${configMapsOf(l4)[one]}`);
    return { message: 'ingress-nginx reads no ConfigMap of ports.', fix: `Start it with ${flags.join(' and ')}.` };
  },

  rights: (l4) => [rule('', ['configmaps'], ['get', 'create', 'update', 'patch'], Object.values(configMapsOf(l4)))],

  policies: (l4) => [
    {
      name: 'port-maps',
      namespace: l4.namespace,
      resources: resourcesOf('', 'configmaps'),
      validations: [keepsOtherEntries('object', 'oldObject', l4), keepsOtherEntries('oldObject', 'object', l4)],
    },
  ],

  route: (port, backend) => [serviceFor(`slipway-${portKey(port)}`, { ...backend, port: port.port })],

  async occupied(client, l4) {
    const lists = TRANSPORTS.map(async (protocol) =>
      Object.entries((await read(client, l4, protocol))?.data ?? {})
        .filter(([key, value]) => !isEntryOfOurs({ protocol, port: Number(key) }, value))
        .map(([key, value]) => ({
          protocol,
          port: Number(key),
          by: `${value} (in the ConfigMap ${l4.namespace}/${configMapsOf(l4)[protocol]})`,
        })),
    );
    return (await Promise.all(lists)).flat();
  },

  async sync(client, l4) {
    await Promise.all(
      TRANSPORTS.map((protocol) => retryOnConflict(client.signal, () => syncOnce(client, l4, protocol))),
    );
  },
};

/** The controller's ConfigMaps of ports, in its namespace. */
function configMapsOf(l4: L4Settings | undefined): Record<Transport, string> {
  return (l4?.configMaps as Record<Transport, string> | undefined) ?? { tcp: 'tcp-services', udp: 'udp-services' };
}

/** Every entry on one side of an update is the same on the other, or leads a port of the pool to a preview. */
function keepsOtherEntries(side: string, other: string, l4: L4Settings): Validation {
  const isUnchanged = `${other} != null && has(${other}.data) && key in ${other}.data && ${other}.data[key] == ${side}.data[key]`;
  const isOurs = `${isInPool('int(key)', l4)} && ${side}.data[key].startsWith(${literal(NAMESPACE_PREFIX)})`;
  return {
    expression: `${side} == null || !has(${side}.data) || ${side}.data.all(key, (${isUnchanged}) || (${isOurs}))`,
    message: `Only entries that lead the pool ${l4.from}-${l4.to} to previews may change.`,
  };
}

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
  const metadata = { namespace: l4.namespace, name: configMapsOf(l4)[protocol] };
  if (current) await client.update({ ...current, data }).catch(retryIfGone);
  else await client.apply({ ...TYPES.configMap, metadata }, { fieldManager: `${MANAGER}-ports`, force: false });
  // The Service may have changed since it was read, so only a pass that finds nothing to do is the last.
  throw new TryAgain(`The ConfigMap ${metadata.namespace}/${metadata.name} keeps changing.`);
}

function read(client: KubeClient, l4: L4Settings, protocol: Transport): Promise<ConfigMap | undefined> {
  return client.get<ConfigMap>({ ...TYPES.configMap, namespace: l4.namespace, name: configMapsOf(l4)[protocol] });
}

function entryEnd(port: Port): string {
  return `/slipway-${portKey(port)}:${port.port}`;
}

function isEntryOfOurs(port: Port, value: string): boolean {
  return value.startsWith(NAMESPACE_PREFIX) && value.endsWith(entryEnd(port));
}

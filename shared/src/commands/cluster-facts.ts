import type { V1Node } from '@kubernetes/client-node';
import type { Target } from '../kube/names.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import type { Raw } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import type { Service } from '../kube/services.ts';
import { NotFoundError } from '../model/errors.ts';
import { GATE } from '../model/shared-gate.ts';
import { platformsOf } from '../plan/nodes.ts';
import type { Settings } from '../config/settings.ts';
import { findSettings, readSettings } from '../state/settings.ts';
import { type Lease, leaseRef } from '../state/lease.ts';
import { locate } from '../state/open.ts';
import { type EnvironmentRecord, type Namespace, recordOf } from '../state/record.ts';
import { fetchState, type StateSecret } from '../state/stored.ts';

/** What the cluster says before a deploy writes anything. */
export interface ClusterFacts {
  settings: Settings;
  /** Absent for a credential that may not list them. */
  nodes?: Raw<V1Node>[];
  hasDefaultStorage: boolean;
  gateAddress?: string;
  /** A Namespace of this environment that is on its way out. */
  terminating?: Namespace;
  existing?: { namespace: Namespace; record: EnvironmentRecord; secret?: StateSecret; lease?: Lease };
}

/** One round trip, and a second for the shared gate's address. */
export async function readClusterFacts(cluster: Cluster, target: Target): Promise<ClusterFacts> {
  const { client } = cluster;
  // A confined credential has no rights in a namespace that is missing, or not yet set up.
  const [settings, nodes, hasDefaultStorage, located, secret, lease] = await Promise.all([
    readSettings(cluster),
    listNodes(client).catch(ignoring(403)),
    findDefaultStorage(client),
    locate(cluster, target.identity),
    fetchState(client, target).catch(ignoring(403)),
    client.get<Lease>(leaseRef(target)).catch(ignoring(403)),
  ]);
  const facts = {
    settings,
    nodes,
    hasDefaultStorage: hasDefaultStorage || Boolean(settings.storageClass),
    gateAddress: settings.gate && (await readGateAddress(cluster)),
  };
  const namespace = located?.namespace;
  if (!namespace || namespace.metadata.deletionTimestamp) return { ...facts, terminating: namespace };
  return { ...facts, existing: { namespace, record: recordOf(namespace, settings), secret, lease } };
}

/** The platforms to build images for, such as `linux/amd64`. */
export async function platforms(cluster: Cluster): Promise<string[]> {
  const [nodes, settings] = await Promise.all([listNodes(cluster.client), findSettings(cluster).catch(ignoring(403))]);
  return platformsOf(nodes, settings);
}

async function readGateAddress({ client, systemNamespace: namespace }: Cluster): Promise<string> {
  const address = (await client.get<Service>({ ...TYPES.service, name: GATE, namespace }))?.spec?.clusterIP;
  if (address) return address;
  throw new NotFoundError(
    `The Service ${namespace}/${GATE} is missing. An administrator must repeat \`slipway install\`.`,
  );
}

async function listNodes(client: KubeClient): Promise<Raw<V1Node>[]> {
  return (await client.list<Raw<V1Node>>(TYPES.node)).items;
}

async function findDefaultStorage(client: KubeClient): Promise<boolean> {
  const classes = await client.list({ ...TYPES.storageClass, metadataOnly: true }).catch(ignoring(403));
  const isDefault = ([key, value]: [string, string]): boolean =>
    key.endsWith('kubernetes.io/is-default-class') && value === 'true';
  return classes?.items.some(({ metadata }) => Object.entries(metadata.annotations ?? {}).some(isDefault)) ?? true;
}

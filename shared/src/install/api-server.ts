import { readFile } from 'node:fs/promises';
import type { V1ConfigMap, V1Node } from '@kubernetes/client-node';
import type { KubeClient } from '../kube/client.ts';
import { type Cluster, connect, under } from '../kube/cluster.ts';
import { ignoring, KubeError, UnreachableError } from '../kube/errors.ts';
import { deployerName } from '../kube/installation.ts';
import type { KubeObject, Raw } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';

// Where the API server really is. An administrator's kubeconfig may lead to a proxy in front of it.

/** A kubeconfig's `cluster` entry. */
export interface ServerEntry {
  server: string;
  'certificate-authority-data'?: string;
  'insecure-skip-tls-verify'?: boolean;
  'tls-server-name'?: string;
  'proxy-url'?: string;
}

const PROBE_TIMEOUT = 8_000;

/** The way that this client takes. */
export async function currentEntry(client: KubeClient): Promise<ServerEntry> {
  const { server, caData, caFile, skipTLSVerify, tlsServerName, proxyUrl } = (
    await client.kubeconfig()
  ).getCurrentCluster()!;
  return {
    server,
    'certificate-authority-data': caData ?? (caFile ? await readFile(caFile, 'base64') : undefined),
    'insecure-skip-tls-verify': skipTLSVerify || undefined,
    'tls-server-name': tlsServerName,
    'proxy-url': proxyUrl,
  };
}

export function kubeconfigOf(entry: ServerEntry, user: object, systemNamespace: string): object {
  return {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: systemNamespace, cluster: entry }],
    // Kubeconfigs that are merged keep one user of each name, so the name tells installations apart.
    users: [{ name: deployerName(systemNamespace), user }],
    contexts: [{ name: systemNamespace, context: { cluster: systemNamespace, user: deployerName(systemNamespace) } }],
    'current-context': systemNamespace,
  };
}

/** Runs `work` on a connection of its own, by this way and as this user. */
export function withEntry<T>(
  { client, systemNamespace }: Cluster,
  entry: ServerEntry,
  user: object,
  work: (cluster: Cluster) => Promise<T>,
): Promise<T> {
  const other = connect({ kubeconfig: JSON.stringify(kubeconfigOf(entry, user, systemNamespace)), systemNamespace });
  return work(under(other, client.signal)).finally(() => other.close());
}

/** The authority of the API server itself, in base64. Kubernetes publishes it in every namespace. */
export async function clusterAuthority({ client, systemNamespace }: Cluster): Promise<string | undefined> {
  const ref = { ...TYPES.configMap, namespace: systemNamespace, name: 'kube-root-ca.crt' };
  const pem = (await client.get<Raw<V1ConfigMap>>(ref).catch(ignoring(403)))?.data?.['ca.crt'];
  return pem && Buffer.from(pem).toString('base64');
}

/** The first of these entries with which the server answers from here. No credential is sent. */
export async function firstThatAnswers(cluster: Cluster, entries: ServerEntry[]): Promise<ServerEntry | undefined> {
  const answers = await Promise.all(
    entries.map(async (entry) => {
      const timeout = AbortSignal.timeout(PROBE_TIMEOUT);
      try {
        await withEntry(cluster, entry, {}, ({ client }) =>
          client.under(timeout).text({ method: 'GET', path: '/version' }),
        );
        return true;
      } catch (error) {
        if (error instanceof UnreachableError || timeout.aborted) return false;
        if (error instanceof KubeError) return true;
        throw error;
      }
    }),
  );
  return entries[answers.indexOf(true)];
}

type ApiServerSlice = KubeObject & { ports?: { port?: number }[]; endpoints?: { addresses: string[] }[] };

/** Where the API server listens, as seen from within the cluster. */
export async function findApiServer(client: KubeClient): Promise<{ addresses: string[]; port?: number }> {
  const slice = await client
    .get<ApiServerSlice>({
      apiVersion: 'discovery.k8s.io/v1',
      kind: 'EndpointSlice',
      namespace: 'default',
      name: 'kubernetes',
    })
    .catch(ignoring(403));
  return { addresses: slice?.endpoints?.flatMap(({ addresses }) => addresses) ?? [], port: slice?.ports?.[0]?.port };
}

/** The port that previews' egress policy must open to every address, if it is not the usual one. */
export async function findApiServerPort(client: KubeClient): Promise<number | undefined> {
  const { addresses, port } = await findApiServer(client);
  if (port !== 443) return port;
  // Some metadata services listen on 443 too. A managed API server is on no node, and so is open by its address.
  const { items } = await client.list<Raw<V1Node>>(TYPES.node);
  const isOnNode = items.some(({ status }) => status?.addresses?.some(({ address }) => addresses.includes(address)));
  return isOnNode ? port : undefined;
}

import pMap from 'p-map';
import type { Selection } from '../kube/client.ts';
import { type Cluster, under } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import type { Pod } from '../kube/pods.ts';
import { TYPES } from '../kube/resources.ts';
import type { Environment, EnvironmentRef } from '../model/environment.ts';
import { dependsOnHealth } from '../model/status.ts';
import { healthOf, summarisePod } from '../rollout/health.ts';
import { locate } from '../state/open.ts';
import {
  describeStored,
  environmentSelector,
  isEnvironment,
  type Namespace,
  recordOf,
  type StoredEnvironment,
} from '../state/record.ts';
import { findSettings } from '../state/settings.ts';
import type { ListRequest } from './requests.ts';

/** An API server takes 100 streams at once on a connection. */
export const READS_AT_ONCE = 90;

/** One request for the records of any number of environments, then one for the pods of each that should be running. */
export async function list(outer: Cluster, request: ListRequest = {}): Promise<Environment[]> {
  const cluster = under(outer, request.signal);
  const all = await listStored(cluster, request);
  return pMap(all, (stored) => describeWithHealth(cluster, stored), { concurrency: READS_AT_ONCE });
}

export async function find(cluster: Cluster, ref: EnvironmentRef): Promise<Environment | undefined> {
  const stored = await findStored(cluster, ref);
  return stored && describeWithHealth(cluster, stored);
}

export async function listStored(cluster: Cluster, { repo, pr }: ListRequest): Promise<StoredEnvironment[]> {
  const [{ items }, settings] = await Promise.all([
    cluster.client.list<Namespace>(namespacesOf(cluster, repo)),
    findSettings(cluster),
  ]);
  return items
    .filter((namespace) => isEnvironment(namespace, cluster.systemNamespace))
    .map((namespace) => ({ namespace, record: recordOf(namespace, settings) }))
    .filter(({ record }) => pr === undefined || record.identity.pr === pr);
}

export async function findStored(cluster: Cluster, ref: EnvironmentRef): Promise<StoredEnvironment | undefined> {
  const [located, settings] = await Promise.all([locate(cluster, ref), findSettings(cluster)]);
  return located && { namespace: located.namespace, record: recordOf(located.namespace, settings) };
}

/** Reads the environment's pods, if its status depends on them. */
export async function describeWithHealth({ client }: Cluster, stored: StoredEnvironment): Promise<Environment> {
  if (!needsHealth(stored)) return describeStored(stored);
  // The confined credential's rights go with a namespace that is being deleted at this moment.
  const pods = await client.list<Pod>({ ...TYPES.pod, namespace: stored.namespace.metadata.name }).catch(ignoring(403));
  return describeStored(stored, pods && healthOf(stored.record.workloads, pods.items.map(summarisePod)));
}

export function needsHealth({ namespace, record }: StoredEnvironment): boolean {
  return !namespace.metadata.deletionTimestamp && dependsOnHealth(record.lifecycle);
}

export function namespacesOf({ systemNamespace }: Cluster, repo?: string): Selection {
  return { ...TYPES.namespace, labelSelector: environmentSelector(systemNamespace, { repo }) };
}

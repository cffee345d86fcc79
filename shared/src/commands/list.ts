import type { Environment, EnvironmentRef } from '../model/environment.ts';
import type { Selection } from '../kube/client.ts';
import { type Cluster, under } from '../kube/cluster.ts';
import { TYPES } from '../kube/resources.ts';
import { watch } from '../kube/watch.ts';
import type { ListRequest } from './requests.ts';
import { locate } from '../state/open.ts';
import { environmentOf, environmentSelector, isEnvironment, type Namespace } from '../state/record.ts';

export interface EnvironmentHandlers {
  /** The whole set: at the start, and again whenever the cluster has forgotten our place. */
  onList(environments: Environment[]): void;
  onChange(environment: Environment, deleted: boolean): void;
}

/** One request, for any number of environments. */
export async function list(cluster: Cluster, { repo, pr, signal }: ListRequest = {}): Promise<Environment[]> {
  const { items } = await under(cluster, signal).client.list<Namespace>(selectionOf(cluster, repo));
  return environmentsIn(items, cluster).filter(({ identity }) => pr === undefined || identity.pr === pr);
}

export async function find(cluster: Cluster, ref: EnvironmentRef): Promise<Environment | undefined> {
  const located = await locate(cluster, ref);
  return located && environmentOf(located.namespace);
}

/** Follows all environments until the signal aborts. It rejects when the cluster refuses, or stays out of reach. */
export function watchEnvironments(cluster: Cluster, handlers: EnvironmentHandlers, signal: AbortSignal): Promise<void> {
  return watch<Namespace>(under(cluster, signal).client, selectionOf(cluster), {
    onList: (items) => handlers.onList(environmentsIn(items, cluster)),
    onChange: (item, deleted) =>
      environmentsIn([item], cluster).forEach((environment) => handlers.onChange(environment, deleted)),
  });
}

function selectionOf({ systemNamespace }: Cluster, repo?: string): Selection {
  return { ...TYPES.namespace, labelSelector: environmentSelector(systemNamespace, { repo }) };
}

function environmentsIn(namespaces: Namespace[], { systemNamespace }: Cluster): Environment[] {
  return namespaces.filter((namespace) => isEnvironment(namespace, systemNamespace)).map(environmentOf);
}

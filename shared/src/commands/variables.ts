import type { Cluster } from '../kube/cluster.ts';
import type { EnvironmentRef } from '../model/environment.ts';
import { openEnvironment } from '../state/open.ts';

/** The variables that were passed to the revision in place. They are not masked, so that they can be passed again. */
export async function givenVariables(cluster: Cluster, ref: EnvironmentRef): Promise<Record<string, string>> {
  const { state } = await openEnvironment(cluster, ref);
  const { variables = [] } = state.failed ?? state.good ?? {};
  return Object.fromEntries(variables.filter(({ isGiven }) => isGiven).map(({ name, value = '' }) => [name, value]));
}

import type { EnvironmentRef } from '../model/environment.ts';
import { NotFoundError } from '../model/errors.ts';
import type { Cluster } from '../kube/cluster.ts';
import { openEnvironment } from '../state/open.ts';
import { OWN_TOKEN } from '../routing/hosts.ts';

/** The token that Slipway made for the environment's gated endpoints. */
export async function accessToken(cluster: Cluster, ref: EnvironmentRef): Promise<string> {
  const { environment, state } = await openEnvironment(cluster, ref);
  const isGated = Object.values(environment.endpoints).some(({ access }) => access === 'token');
  const token = state.kept[OWN_TOKEN];
  if (isGated && token) return token;
  throw new NotFoundError(
    `${environment.name} ${isGated ? 'takes its tokens from its config' : 'has no endpoint with "access: token"'}.`,
  );
}

import { LimitError } from '../model/errors.ts';
import type { Cluster } from '../kube/cluster.ts';
import { TYPES } from '../kube/resources.ts';
import { overLimit } from '../plan/limits.ts';
import type { Settings } from '../config/settings.ts';
import { environmentSelector } from '../state/record.ts';
import type { UpRequest } from './requests.ts';
import { targetOf } from '../kube/names.ts';

/** The other environments of a repository, and of an owner who has a limit. */
export interface EnvironmentCounts {
  ofRepo: number;
  ofOwner: number;
}

export async function countOtherEnvironments(
  { client, systemNamespace }: Cluster,
  { identity, owner, maxPerOwner }: UpRequest,
): Promise<EnvironmentCounts> {
  const { namespace } = targetOf({ systemNamespace }, identity);
  const count = async (filter: { repo?: string; owner?: string }): Promise<number> => {
    const labelSelector = environmentSelector(systemNamespace, filter);
    const { items } = await client.list({ ...TYPES.namespace, labelSelector, metadataOnly: true });
    return items.filter(({ metadata }) => !metadata.deletionTimestamp && metadata.name !== namespace).length;
  };
  const [ofRepo, ofOwner] = await Promise.all([
    count({ repo: identity.repo }),
    owner && maxPerOwner !== undefined ? count({ owner }) : 0,
  ]);
  return { ofRepo, ofOwner };
}

export function checkEnvironmentLimits(
  { ofRepo, ofOwner }: EnvironmentCounts,
  { identity, owner, maxPerOwner = Infinity }: UpRequest,
  { limits }: Settings,
): void {
  if (ofRepo >= limits.environmentsPerRepo) {
    throw overLimit(
      `${identity.repo} has reached its limit of ${limits.environmentsPerRepo} environments`,
      'Take one down, run `slipway gc`',
      'max-environments',
    );
  }
  if (ofOwner >= maxPerOwner)
    throw new LimitError(
      `${owner} has reached the limit of ${maxPerOwner} environments for one user. Delete one to make room.`,
    );
}

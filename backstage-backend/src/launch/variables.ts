import { find, givenVariables } from '@slipway/core';
import type { Mirror } from '../clusters/mirror.ts';

/** The values that a user's own environment runs with. There are none if it is gone, going or another's. */
export function lastGivenVariables(mirror: Mirror, name: string, owner: string): Promise<Record<string, string>> {
  return mirror.read(async (cluster) => {
    const environment = await find(cluster, name);
    const isOwn = environment?.owner === owner && environment.status !== 'terminating';
    return isOwn ? givenVariables(cluster, name) : {};
  });
}

import { givenVariables, NotFoundError } from '@slipway/core';
import type { Mirror } from '../clusters/mirror.ts';

/** The values that a user's own environment runs with. There are none if it doesn't exist or is another's. */
export async function lastGivenVariables(mirror: Mirror, name: string, owner: string): Promise<Record<string, string>> {
  try {
    const given = await mirror.read((cluster) => givenVariables(cluster, name));
    return given.owner === owner ? given.vars : {};
  } catch (error) {
    if (error instanceof NotFoundError) return {};
    throw error;
  }
}

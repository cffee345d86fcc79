import { parseDuration } from '../model/duration.ts';
import type { Environment, EnvironmentRef } from '../model/environment.ts';
import { ConflictError } from '../model/errors.ts';
import type { Cluster } from '../kube/cluster.ts';
import { overLimit } from '../plan/limits.ts';
import type { Settings } from '../config/settings.ts';
import { withLock } from './lock.ts';
import type { Operation } from './requests.ts';

/** How long a small change waits for a deploy that holds the lock. */
const PATIENCE = { timeout: '1m' };

/** In milliseconds. The installation's default never counts as over its own limit. */
export function lifetimeOf(ttl: string | undefined, settings: Settings): number {
  const longest = longestOf(settings);
  const lifetime = parseDuration(ttl ?? settings.ttl, 'The lifetime (ttl)');
  if (ttl && lifetime > longest) throw tooLong(`A lifetime of ${ttl}`, settings);
  return Math.min(lifetime, longest);
}

/** Now plus the lifetime, unless `extend` has already given longer. */
export function expiryOf(lifetime: number, atLeast?: string | null): string {
  return new Date(Math.max(Date.now() + lifetime, Date.parse(atLeast ?? '') || 0)).toISOString();
}

/** Adds to the time that an environment has left. */
export async function extend(
  cluster: Cluster,
  ref: EnvironmentRef,
  by: string,
  operation?: Operation,
): Promise<Environment> {
  const added = parseDuration(by, 'The time to add');
  return withLock(cluster, ref, { ...PATIENCE, ...operation }, async (locked) => {
    const { expiresAt } = locked.record;
    if (!expiresAt) throw new ConflictError(`${locked.target.name} is pinned, so it does not expire. Unpin it first.`);
    const lifetime = Math.max(0, Date.parse(expiresAt) - Date.now()) + added;
    if (lifetime > longestOf(locked.settings)) throw tooLong(`The time left with another ${by}`, locked.settings);
    await locked.saveRecord({ expiresAt: expiryOf(lifetime) });
    return locked.environment;
  });
}

/** A pinned environment doesn't expire. It still goes when its pull request closes. */
export function pin(
  cluster: Cluster,
  ref: EnvironmentRef,
  pinned: boolean,
  operation?: Operation,
): Promise<Environment> {
  return withLock(cluster, ref, { ...PATIENCE, ...operation }, async (locked) => {
    const expiresAt = pinned ? null : (locked.record.expiresAt ?? expiryOf(lifetimeOf(undefined, locked.settings)));
    await locked.saveRecord({ pinned, expiresAt });
    return locked.environment;
  });
}

function longestOf({ limits }: Settings): number {
  return parseDuration(limits.maxTtl, 'The longest lifetime');
}

function tooLong(what: string, { limits }: Settings): Error {
  return overLimit(`${what} is over the longest lifetime of ${limits.maxTtl}`, 'Ask for less', 'max-ttl');
}

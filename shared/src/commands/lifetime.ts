import { parseDuration } from '../model/duration.ts';
import type { Environment, EnvironmentRef } from '../model/environment.ts';
import { ConflictError } from '../model/errors.ts';
import type { Cluster } from '../kube/cluster.ts';
import { overLimit } from '../plan/limits.ts';
import type { Settings } from '../config/settings.ts';
import { describeWithHealth } from './list.ts';
import { withLock } from './lock.ts';
import type { Operation } from './requests.ts';

/** How long a small change waits for a deploy that holds the lock. */
const WAIT_FOR_LOCK = { timeout: '1m' };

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
  return withLock(cluster, ref, { ...WAIT_FOR_LOCK, ...operation }, async (locked) => {
    const { expiresAt, pinned } = locked.record;
    if (pinned || !expiresAt)
      throw new ConflictError(`${locked.target.name} is pinned, so it does not expire. Unpin it first.`);
    const extended = Math.max(Date.now(), Date.parse(expiresAt)) + added;
    if (extended - Date.now() > longestOf(locked.settings))
      throw tooLong(`The time left with another ${by}`, locked.settings);
    await locked.saveRecord({ expiresAt: new Date(extended).toISOString() });
    return describeWithHealth(locked.cluster, locked);
  });
}

/**
 * A pinned environment doesn't expire, but it still goes when its pull request closes. Unpinning gives back the expiry
 * that it had or, if that has passed, a fresh lifetime.
 */
export function pin(
  cluster: Cluster,
  ref: EnvironmentRef,
  pinned: boolean,
  operation?: Operation,
): Promise<Environment> {
  return withLock(cluster, ref, { ...WAIT_FOR_LOCK, ...operation }, async (locked) => {
    const { record, settings } = locked;
    const hasRunOut = !record.expiresAt || (record.pinned && Date.parse(record.expiresAt) <= Date.now());
    const expiresAt = !pinned && hasRunOut ? expiryOf(lifetimeOf(undefined, settings)) : record.expiresAt;
    await locked.saveRecord({ pinned, expiresAt });
    return describeWithHealth(locked.cluster, locked);
  });
}

function longestOf({ limits }: Settings): number {
  return parseDuration(limits.maxTtl, 'The longest lifetime');
}

function tooLong(what: string, { limits }: Settings): Error {
  return overLimit(`${what} is over the longest lifetime of ${limits.maxTtl}`, 'Ask for less', 'max-ttl');
}

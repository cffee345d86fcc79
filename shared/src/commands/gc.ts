import pMap from 'p-map';
import { parseDuration } from '../model/duration.ts';
import type { Environment } from '../model/environment.ts';
import { messageOf, NotFoundError } from '../model/errors.ts';
import { collectPorts } from '../routing/ports.ts';
import { list } from './list.ts';
import { type Cluster, under } from '../kube/cluster.ts';
import { readSettings } from '../state/settings.ts';
import { isRenewed, type Lease, leaseRef } from '../state/lease.ts';
import { isExpired } from '../state/record.ts';
import type { LockedEnvironment } from '../state/locked-environment.ts';
import { withLock } from './lock.ts';
import { INTERRUPTED } from './recover.ts';
import { remove } from './remove.ts';
import type { SweepRequest, SweepResult } from './requests.ts';
import { putToSleep } from './sleep.ts';

type Swept = SweepResult['swept'][number];
type Verdict = Omit<Swept, 'environment'>;

const AT_ONCE = 16;
/** A run takes its Lease a moment after it creates the Namespace. */
const HEAD_START = 15_000;

/** A live run holds the lock: what it is doing is newer than what the sweep saw. */
class Busy extends Error {}

/** Removes environments that expired or whose pull request is closed, and frees ports that nobody holds. */
export async function gc(outer: Cluster, request: SweepRequest = {}): Promise<SweepResult> {
  const cluster = under(outer, request.signal);
  const idleAfter = request.sleepAfter ? parseDuration(request.sleepAfter, 'The time before sleeping') : Infinity;
  const [settings, environments] = await Promise.all([readSettings(cluster), list(cluster, request)]);
  const problems: SweepResult['problems'] = [];
  const note = (name: string, error: unknown): [] => {
    request.signal?.throwIfAborted();
    if (!(error instanceof Busy || error instanceof NotFoundError)) problems.push({ name, message: messageOf(error) });
    return [];
  };

  const sweep = async (environment: Environment): Promise<Swept[]> => {
    const verdict = await judge(environment, request, idleAfter);
    if (!verdict) return [];
    if (verdict.reason === 'interrupted' && isRenewed(await cluster.client.get<Lease>(leaseRef(environment))))
      return [];
    if (request.dryRun) return [{ environment, ...verdict }];
    return withLock(cluster, environment.name, { signal: request.signal, onBusy: giveWay }, async (locked) => {
      const final = await judge(locked.environment, request, idleAfter);
      if (!final) return [];
      await ACTIONS[final.action](locked);
      return [{ environment: locked.environment, ...final }];
    });
  };
  const swept = await pMap(
    environments,
    (environment) => sweep(environment).catch((error: unknown) => note(environment.name, error)),
    { concurrency: AT_ONCE },
  );
  const freedPorts = await collectPorts(cluster, settings, request).catch((error: unknown) => note('ports', error));
  return { swept: swept.flat(), freedPorts, problems };
}

async function judge(
  environment: Environment,
  { pullRequestState }: SweepRequest,
  idleAfter: number,
): Promise<Verdict | undefined> {
  const { status, identity, updatedAt } = environment;
  if (status === 'terminating') return undefined;
  if (identity.pr && (await pullRequestState?.(identity.repo, identity.pr).catch(() => 'unknown')) === 'closed')
    return { action: 'removed', reason: 'closed' };
  if (isExpired(environment)) return { action: 'removed', reason: 'expired' };
  const age = Date.now() - Date.parse(updatedAt);
  if (status === 'deploying') return age > HEAD_START ? { action: 'marked-failed', reason: 'interrupted' } : undefined;
  return ['ready', 'rolled-back'].includes(status) && age > idleAfter ? { action: 'slept', reason: 'idle' } : undefined;
}

const ACTIONS: Record<Verdict['action'], (locked: LockedEnvironment) => Promise<unknown>> = {
  removed: (locked) => {
    // The removal deletes the Lease, and a renewal would take that for a lost lock and cut the removal short.
    locked.lock.drop();
    return remove(locked.cluster, locked, locked.settings);
  },
  slept: putToSleep,
  'marked-failed': (locked) => locked.saveRecord({ status: 'failed', diagnosis: INTERRUPTED }),
};

function giveWay(isAlive: boolean): void {
  if (isAlive) throw new Busy();
}

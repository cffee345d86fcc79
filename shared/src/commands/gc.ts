import pMap from 'p-map';
import { parseDuration } from '../model/duration.ts';
import type { Environment } from '../model/environment.ts';
import { messageOf, NotFoundError } from '../model/errors.ts';
import { inBackground } from '../model/promises.ts';
import { INTERRUPTED, isServing } from '../model/status.ts';
import { collectPorts } from '../routing/ports.ts';
import { listStored } from './list.ts';
import { type Cluster, under } from '../kube/cluster.ts';
import { readSettings } from '../state/settings.ts';
import { isRenewed, type Lease, leaseRef } from '../state/lease.ts';
import { describeStored, isExpired, type StoredEnvironment } from '../state/record.ts';
import type { LockedEnvironment } from '../state/locked-environment.ts';
import { withLock } from './lock.ts';
import { recordFailedDeploy } from './recover.ts';
import { remove } from './remove.ts';
import type { SweepRequest, SweepResult } from './requests.ts';
import { putToSleep } from './sleep.ts';

type Swept = SweepResult['swept'][number];
type SweepDecision = Omit<Swept, 'environment'>;

const CONCURRENCY = 16;
/** A run takes its Lease a moment after it creates the Namespace. */
const TIME_TO_TAKE_LOCK = 15_000;

/** A live run holds the lock. The sweep leaves that environment alone, since what it saw of it is out of date. */
class BusyError extends Error {}

/** Removes environments that expired or whose pull request is closed, and frees ports that nobody holds. */
export function gc(outer: Cluster, request: SweepRequest = {}): Promise<SweepResult> {
  const cluster = under(outer, request.signal);
  return gcListed(cluster, request, inBackground(listStored(cluster, request)));
}

/** `gc`, for a caller that has asked for the list of environments already. */
export async function gcListed(
  cluster: Cluster,
  request: SweepRequest,
  listing: Promise<StoredEnvironment[]>,
): Promise<SweepResult> {
  const asked = request.sleepAfter ? parseDuration(request.sleepAfter, 'The time before sleeping') : Infinity;
  const [settings, stored] = await Promise.all([readSettings(cluster), listing]);
  // Where the gate puts previews to sleep, it knows better which are idle.
  const sleepAfter = ({ gate }: Environment): number => (gate && settings.gate?.sleepAfter ? Infinity : asked);
  const environments = stored.map((one) => describeStored(one));
  const problems: SweepResult['problems'] = [];
  const noteProblem = (name: string, error: unknown): [] => {
    request.signal?.throwIfAborted();
    if (!(error instanceof BusyError || error instanceof NotFoundError))
      problems.push({ name, message: messageOf(error) });
    return [];
  };

  const sweep = async (environment: Environment): Promise<Swept[]> => {
    const decision = await decideSweep(environment, request, sleepAfter);
    if (!decision) return [];
    if (decision.reason === 'interrupted' && isRenewed(await cluster.client.get<Lease>(leaseRef(environment))))
      return [];
    if (request.dryRun) return [{ environment, ...decision }];
    return withLock(cluster, environment.name, { signal: request.signal, onBusy: skipIfBusy }, async (locked) => {
      const confirmed = await decideSweep(locked.environment, request, sleepAfter);
      if (!confirmed) return [];
      await ACTIONS[confirmed.action](locked);
      return [{ environment: locked.environment, ...confirmed }];
    });
  };
  const swept = await pMap(
    environments,
    (environment) => sweep(environment).catch((error: unknown) => noteProblem(environment.name, error)),
    { concurrency: CONCURRENCY },
  );
  const freedPorts = await collectPorts(cluster, settings, request).catch((error: unknown) =>
    noteProblem('ports', error),
  );
  return { swept: swept.flat(), freedPorts, problems };
}

async function decideSweep(
  environment: Environment,
  { pullRequestState }: SweepRequest,
  sleepAfter: (environment: Environment) => number,
): Promise<SweepDecision | undefined> {
  const { status, identity, updatedAt, gate } = environment;
  if (status === 'terminating') return undefined;
  if (
    identity.pr &&
    (await pullRequestState?.(identity.repo, identity.pr, environment).catch(() => 'unknown')) === 'closed'
  )
    return { action: 'removed', reason: 'closed' };
  if (isExpired(environment)) return { action: 'removed', reason: 'expired' };
  const age = Date.now() - Date.parse(updatedAt);
  // The gate finishes its own wakes, and holds the lock only for each step.
  if (gate?.isWaking) return undefined;
  if (status === 'deploying')
    return age > TIME_TO_TAKE_LOCK ? { action: 'marked-failed', reason: 'interrupted' } : undefined;
  const unused = Math.min(age, Date.now() - (Date.parse(gate?.usedAt ?? '') || 0));
  return isServing(status) && unused > sleepAfter(environment) ? { action: 'slept', reason: 'idle' } : undefined;
}

const ACTIONS: Record<SweepDecision['action'], (locked: LockedEnvironment) => Promise<unknown>> = {
  removed: (locked) => {
    // The removal deletes the Lease, and a renewal would take that for a lost lock and cut the removal short.
    locked.lock.drop();
    return remove(locked.cluster, locked, locked.settings);
  },
  slept: putToSleep,
  'marked-failed': (locked) =>
    locked.record.lifecycle.isResuming
      ? locked.saveEvent({ type: 'resume-failed', diagnosis: INTERRUPTED })
      : recordFailedDeploy(locked.cluster, locked, INTERRUPTED),
};

function skipIfBusy(isAlive: boolean): void {
  if (isAlive) throw new BusyError();
}

import { isDeepStrictEqual } from 'node:util';
import { listOwned, prune, typesOf } from '../rollout/prune.ts';
import { rollOut, type RolloutOptions } from '../rollout/rollout.ts';
import { checkEndpoints } from '../rollout/endpoints/check.ts';
import { releasePorts } from '../routing/ports.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Revision } from '../plan/plan.ts';
import type { EnvironmentRecord } from '../state/record.ts';
import type { StoredState } from '../state/stored.ts';
import type { Tenure } from '../state/tenure.ts';
import { compare } from './changes.ts';
import type { Journal } from './journal.ts';
import type { Changes } from './requests.ts';

export interface Settling extends Pick<RolloutOptions, 'jobsAreDone' | 'restart' | 'informer'> {
  revision: Revision;
  journal: Journal;
  /** Written to the record at the start. */
  opening?: Partial<EnvironmentRecord>;
  /** Written to the record at the end, over `status: ready`. */
  closing?: Partial<EnvironmentRecord>;
  secrets?: Pick<StoredState, 'kept' | 'masks'>;
  /** Called when the revision serves, before the last writes. */
  onServing?(): void;
}

/** Puts a revision in place, waits until it serves, and makes it the environment's good one. */
export async function settle(cluster: Cluster, tenure: Tenure, settling: Settling): Promise<Changes> {
  const { client } = cluster;
  const { target, settings, record, state } = tenure;
  const { revision, journal, secrets, restart, jobsAreDone } = settling;
  const { summary, claims, hash } = revision;
  const { unchanged, created, updated, removed } = compare(state.failed ?? state.good, revision);
  // After a run that finished, the namespace holds the good revision and nothing else.
  const isTidy = ['ready', 'rolled-back'].includes(record.status) && record.revision === state.good?.hash;
  const isIdle = isTidy && record.revision === hash && !restart;
  const ownTypes = typesOf(revision.objects.map(({ object }) => object));
  const types = typesOf([...record.types, ...ownTypes]);

  const opened = tenure.saveRecord({
    ...summary,
    ...(isIdle ? { endpoints: record.endpoints } : { status: 'deploying', diagnosis: undefined }),
    types,
    runId: tenure.runId,
    updatedAt: tenure.isEmpty ? record.updatedAt : new Date().toISOString(),
    ...settling.opening,
  });
  const groundwork = tenure.saveState({ ...secrets, ...(isIdle && { good: { ...state.good!, summary } }) });
  const mayHaveStrays = !tenure.isEmpty && (!isTidy || removed.length > 0);
  const listing = listOwned(client, target, mayHaveStrays ? record.types : []);
  for (const pending of [opened, groundwork, listing]) pending.catch(() => {});
  // A killed run's objects can be found only if their kinds are on record.
  if (types.length > record.types.length) await opened;

  await rollOut(client, revision, {
    namespace: tenure.namespace,
    unchanged: new Set(isTidy ? unchanged : []),
    groundwork: isIdle ? undefined : groundwork,
    isEmpty: tenure.isEmpty,
    exposure: settings.exposure,
    previous: state.good,
    informer: settling.informer,
    jobsAreDone,
    restart,
    onProgress: journal.report,
  });
  const endpoints = await checkEndpoints(cluster, settings, target, summary.endpoints, { onProgress: journal.report });
  settling.onServing?.();
  journal.add('Ready');

  const stored = tenure.saveState(isIdle ? {} : { good: revision, failed: undefined, timeline: journal.timeline });
  const mayHavePorts = !tenure.isEmpty && !(isTidy && isDeepStrictEqual(state.good?.claims, claims));
  let pruned: string[] = [];
  if (mayHaveStrays || mayHavePorts) {
    // The state comes first, as this takes away files and ports that the last good revision needs.
    await stored;
    pruned = await prune(client, await listing, revision);
    if (mayHavePorts) await releasePorts(cluster, settings, target, claims);
  }
  const closed = tenure.saveRecord({
    status: 'ready',
    diagnosis: undefined,
    revision: hash,
    endpoints,
    types: isIdle ? types : ownTypes,
    ...settling.closing,
  });
  await Promise.all([opened, stored, closed]);
  return { created, updated, removed: pruned };
}

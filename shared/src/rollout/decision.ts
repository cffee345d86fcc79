import { isDeepStrictEqual } from 'node:util';
import { mergeSecrets, type UsedSecrets } from '../config/resolver.ts';
import { keyOf, type ObjectType } from '../kube/object.ts';
import { githubHostOf } from '../model/github-host.ts';
import { deriveStatus, isServing, type LifecycleEvent, transition } from '../model/status.ts';
import type { ResetScope } from '../plan/data/history.ts';
import type { Revision } from '../plan/draft.ts';
import type { EnvironmentRecord } from '../state/record.ts';
import type { StoredState } from '../state/stored.ts';
import { expectedWorkloads } from './health.ts';
import { typesOf } from './prune.ts';

/** The most values to mask that a state holds, unless more are in use. */
const MAX_MASKS = 500;

/** An environment as it was when its lock was taken. */
export interface Deployed {
  record: EnvironmentRecord;
  state: StoredState;
  /** Whether this run has just created the Namespace. */
  isEmpty: boolean;
}

export interface DeployRequest {
  revision: Revision;
  /** Those of a new plan. A stored revision's are in the state already. */
  secrets?: UsedSecrets;
  /** An engine to start afresh even if it is well. */
  restart?: string;
  /** The data to discard first. */
  reset?: ResetScope;
  /** Why, unless the user asked for it. */
  resetReason?: string;
  /** Whether the revision stays in place if it fails. */
  isKeptOnFailure?: boolean;
  /** For a rollback: the keys of the objects that were in place, and that the failed deploy left as they were. */
  untouched?: string[];
  /** What else to put on record when the deploy begins. */
  recordBefore?: Partial<EnvironmentRecord>;
  /** What its start and its success are to the environment's lifecycle. Default: those of a new deploy. */
  events?: { start?: LifecycleEvent; success: LifecycleEvent };
}

/** The keys of the objects that a deploy changed. */
export interface Changes {
  created: string[];
  updated: string[];
  removed: string[];
}

interface Writes {
  record: Partial<EnvironmentRecord>;
  state: Partial<StoredState>;
}

/** What one deploy writes, prunes and records. */
export interface DeployDecision extends Omit<Changes, 'removed'> {
  /** Whether the revision runs already. It is applied all the same, which undoes edits by hand. */
  isNoOp: boolean;
  /** The keys of the objects that are known to be in place, so that nothing needs to wait for them. */
  unchanged: string[];
  /** Written beside the first objects. */
  before: Writes;
  /** Whether there are new kinds of object. They go on record first, so that a killed run's objects can be found. */
  hasNewTypes: boolean;
  /** The kinds among which there may be objects to prune. */
  typesToPrune: ObjectType[];
  /** Whether the environment may hold ports that the revision doesn't use. */
  mayHoldOldPorts: boolean;
  /** Written once the revision serves. */
  after: Writes;
}

/** Pure. `run` gives the run's id, and the time as it is recorded. */
export function decideDeploy(
  { record, state, isEmpty }: Deployed,
  { revision, secrets, restart, reset, isKeptOnFailure, untouched = [], recordBefore, events }: DeployRequest,
  run: { id: string; now: string },
): DeployDecision {
  const { hash, claims } = revision;
  const { created, updated, removed, unchanged } = diffRevisions(state.failed ?? state.good, revision);
  // After a run that finished, the namespace holds the good revision and nothing else.
  const isClean = !reset && isServing(deriveStatus(record.lifecycle).status) && record.revision === state.good?.hash;
  const isNoOp = isClean && record.revision === hash && !restart;
  const started = isNoOp ? record.lifecycle : transition(record.lifecycle, events?.start ?? { type: 'deploy-started' });
  const ownTypes = typesOf(revision.objects.map(({ object }) => object));
  const allTypes = typesOf([...record.types, ...ownTypes]);
  const mayHaveLeftovers = !isEmpty && (!isClean || removed.length > 0);

  return {
    isNoOp,
    created,
    updated,
    unchanged: isClean ? unchanged : untouched,
    before: {
      record: {
        ...recordOfRevision(revision, record),
        ...(isNoOp && { endpoints: record.endpoints }),
        lifecycle: started,
        types: allTypes,
        runId: run.id,
        updatedAt: isEmpty ? record.updatedAt : run.now,
        ...recordBefore,
      },
      state: {
        ...(secrets && rememberSecrets(state, secrets)),
        // A reset replaces them, but only in the write that commits it to deleting the data.
        ...(revision.resetOn && { migrations: { ...revision.resetOn.files, ...state.migrations } }),
        // If this run is killed, its revision stays and may come to serve. Sleep and restart then need it.
        ...(isKeptOnFailure && hash !== state.good?.hash && { failed: revision }),
        // The commit may be new although its objects are not.
        ...(isNoOp && { good: { ...revision, objects: state.good!.objects } }),
      },
    },
    hasNewTypes: allTypes.length > record.types.length,
    typesToPrune: mayHaveLeftovers ? record.types : [],
    mayHoldOldPorts: !isEmpty && !(isClean && isDeepStrictEqual(state.good?.claims, claims)),
    after: {
      record: {
        lifecycle: transition(started, events?.success ?? { type: 'deploy-succeeded' }),
        revision: hash,
        types: isNoOp ? allTypes : ownTypes,
      },
      state: isNoOp ? {} : { good: revision, failed: undefined, dueJobs: undefined },
    },
  };
}

/** What a record says of the revision that is being put in place. */
export function recordOfRevision(
  { summary, hash, objects, gate }: Revision,
  { identity, githubHost }: Pick<EnvironmentRecord, 'identity' | 'githubHost'>,
): Partial<EnvironmentRecord> {
  const workloads = expectedWorkloads(objects.map(({ object }) => object));
  return {
    ...summary,
    workloads,
    gate,
    isStoppedWhole: undefined,
    attempted: { hash, otherObjects: objects.length - workloads.length },
    githubHost: githubHostOf(identity, summary.commit) ?? githubHost,
  };
}

/** Old values stay masked, since the logs of an earlier revision may hold them. */
function rememberSecrets(stored: UsedSecrets, used: UsedSecrets): UsedSecrets {
  const merged = mergeSecrets(stored, used);
  const inUse = new Set([...used.masks, ...Object.values(merged.kept)]);
  const all = [...new Set([...stored.masks, ...inUse])];
  const recent = new Set(all.slice(-MAX_MASKS));
  return { ...merged, masks: all.filter((value) => recent.has(value) || inUse.has(value)) };
}

function diffRevisions(last: Revision | undefined, next: Revision): Changes & { unchanged: string[] } {
  const remaining = new Map(last?.objects.map((planned) => [keyOf(planned.object), planned]));
  const diff: ReturnType<typeof diffRevisions> = { created: [], updated: [], removed: [], unchanged: [] };
  for (const { object } of next.objects) {
    const key = keyOf(object);
    const old = remaining.get(key);
    if (!old) diff.created.push(key);
    else if (old.inPlace || JSON.stringify(old.object) === JSON.stringify(object)) diff.unchanged.push(key);
    else diff.updated.push(key);
    remaining.delete(key);
  }
  return { ...diff, removed: [...remaining.keys()] };
}

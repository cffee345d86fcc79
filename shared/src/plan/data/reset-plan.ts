import type { Settings } from '../../config/settings.ts';
import { sign } from '../../config/sign.ts';
import { ANNOTATION, LABEL } from '../../kube/labels.ts';
import type { KubeObject } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import { isWorkload } from '../../kube/workloads.ts';
import type { Revision } from '../draft.ts';
import { checkResetScope, declaredObjectsOf, historyOf, mountsToReset, type ResetScope } from './history.ts';
import { keepData } from './keep-data.ts';
import { claimMountsOf, claimsOf, isClaim } from './mounts.ts';
import { type Store, StoreUsers } from './stores.ts';

/** What a reset does, by name. A claim that is neither discarded nor kept here is one that nothing uses. */
export interface ResetPlan {
  discard: Set<string>;
  keep: Set<string>;
  /** Engines that get new pods: those that hold the data, and those that may have set it up when they started. */
  restart: string[];
  rerun: string[];
}

/** Pure. `last` is what runs, and `next` what will run on the new data. */
export function planReset(last: Revision, next: Revision, scope: ResetScope): ResetPlan {
  const objects = last.objects.map(({ object }) => object);
  const mounts = claimMountsOf(objects);
  const discard = new Set(mountsToReset(mounts, scope).flatMap(claimsOf));
  const declared = scope === true ? [] : objects.filter(isClaim).map(({ metadata }) => metadata.name);
  const keep = new Set([...mounts.flatMap(claimsOf), ...declared].filter((claim) => !discard.has(claim)));

  const holders = new Set(mounts.flatMap(({ claim, workload }) => (discard.has(claim) ? [workload] : [])));
  const isInScope = ({ metadata: { name } }: KubeObject): boolean =>
    scope === true || scope.includes(name) || holders.has(name);
  const isReset = ({ workload, claims }: Store): boolean =>
    claims.length ? claims.some((claim) => !keep.has(claim)) : isInScope(workload);

  const users = new StoreUsers(next.objects);
  const wouldLoseData = (workload: KubeObject): boolean =>
    users.stores.some((store) => store.workload === workload && !store.claims.length);
  const mustRestart = (engine: KubeObject): boolean =>
    isInScope(engine) || (users.usedBy(engine).some(isReset) && !wouldLoseData(engine));
  const mustRerun = (job: KubeObject): boolean => {
    if (isInScope(job)) return true;
    const isOnce = job.metadata.annotations?.[ANNOTATION.runs] === 'once';
    const known = isOnce ? users.filledBy(job) : users.usedBy(job);
    return (known.length ? known : users.mainStoresFor(job)).some(isReset);
  };

  const engines = next.objects
    .map(({ object }) => object)
    .filter((object) => isWorkload(object) && !object.metadata.labels?.[LABEL.proxy]);
  const isJob = (object: KubeObject): boolean => isType(object, TYPES.job);
  return {
    discard,
    keep,
    restart: engines.filter((one) => !isJob(one) && mustRestart(one)).map(({ metadata }) => metadata.name),
    rerun: engines.filter((one) => isJob(one) && mustRerun(one)).map(({ metadata }) => metadata.name),
  };
}

/** The revision as its config declares it, but for what is still needed to keep the data that is not reset. */
export function revisionAfterReset(last: Revision, scope: ResetScope, settings: Settings): Revision {
  checkResetScope(scope, last);
  if (!last.data) return last;
  const { objects, data } = keepData(declaredObjectsOf(last), historyOf(last, scope));
  const hash = sign(settings, 'revision', JSON.stringify(objects.map(({ object }) => object)), 16);
  return { ...last, hash, objects, data };
}

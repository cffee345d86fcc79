import { type DataOrigin, describeDataOrigin } from '../model/data-origin.ts';
import { historyOf } from '../plan/data/history.ts';
import { claimsOf } from '../plan/data/mounts.ts';
import { copyFromBase } from './base/copy.ts';
import { retainClaims } from './claims.ts';
import type { DeployContext } from './deploy-context.ts';
import { discardData, discardUnfinished } from './discard-data.ts';

export interface PreparedData {
  /** The jobs that the rollout must run although they have run before. */
  rerun: string[];
  /** Whether workloads or jobs may have been deleted, which watches that began earlier would still show. */
  hasDeleted: boolean;
}

/** Gets the volumes ready for a rollout: finishes what a killed run began, resets, and copies from the base. */
export async function prepareData(deploy: DeployContext): Promise<PreparedData> {
  const { cluster, locked, revision, reset, resetReason, stateBefore, timeline } = deploy;
  const { good, failed } = stateBefore;
  await retainClaims(cluster.client, [good, failed]);
  const wasCutShort = await discardUnfinished(cluster.client, locked);

  const at = new Date().toISOString();
  let rerun: string[] = [];
  if (reset) {
    await locked.saveRecord({
      data: { at, reset: { engines: reset === true ? undefined : reset, reason: resetReason } },
    });
    rerun = await discardData(cluster.client, locked, reset, { last: failed ?? good ?? revision, next: revision });
  }

  const isAfresh = Boolean(reset) || wasCutShort || !good;
  const outcome = isAfresh || hasNewClaims(deploy) ? await startFromBase(deploy) : undefined;
  // A volume that is added later and that the base lacks says nothing of the data that is there.
  if (outcome && (isAfresh || outcome.copy)) {
    const data = { at, reset: isAfresh ? locked.record.data?.reset : undefined, ...outcome };
    timeline.report({ type: 'note', message: describeDataOrigin({ at, ...outcome }) });
    await locked.saveRecord({ data });
  }
  if (locked.state.discarding) await locked.saveState({ discarding: undefined });
  const { copiedJobs = {} } = locked.state;
  return {
    rerun: rerun.filter((job) => !Object.hasOwn(copiedJobs, job)),
    hasDeleted: Boolean(reset) || wasCutShort || outcome?.copy !== undefined,
  };
}

async function startFromBase(deploy: DeployContext): Promise<Pick<DataOrigin, 'copy' | 'whyNotCopied'> | undefined> {
  const { base } = deploy.revision;
  if (base?.is === 'fork') return { whyNotCopied: `a fork's preview gets no data of ${base.name}` };
  return base?.is === 'preview' ? copyFromBase(deploy, base.name) : undefined;
}

function hasNewClaims({ revision, stateBefore: { good, failed } }: DeployContext): boolean {
  if (!revision.base) return false;
  const { mounts, unused } = historyOf(failed ?? good);
  const known = new Set([...mounts, ...unused].flatMap(claimsOf));
  return historyOf(revision)
    .mounts.flatMap(claimsOf)
    .some((claim) => !known.has(claim));
}

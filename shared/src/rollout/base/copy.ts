import { randomBytes } from 'node:crypto';
import type { KubeClient } from '../../kube/client.ts';
import { type KubeObject, keyOf } from '../../kube/object.ts';
import { TYPES } from '../../kube/resources.ts';
import { podSpecOf } from '../../kube/workloads.ts';
import type { DataOrigin } from '../../model/data-origin.ts';
import { inBackground } from '../../model/promises.ts';
import type { SnapshotAccess } from '../../model/snapshot.ts';
import { type CopyPlan, planCopy } from '../../plan/base/copy-plan.ts';
import { downloadPod } from '../../plan/base/pods.ts';
import { groupClaims } from '../../plan/base/snapshot-plan.ts';
import { claimMountsOf, claimsOf } from '../../plan/data/mounts.ts';
import type { Revision } from '../../plan/draft.ts';
import { configKeys } from '../../plan/stamp.ts';
import { withBase } from '../../state/base.ts';
import type { LockedEnvironment } from '../../state/locked-environment.ts';
import type { StoredState } from '../../state/stored.ts';
import { applyObject } from '../apply.ts';
import type { DeployContext } from '../deploy-context.ts';
import { discardUnfinished } from '../discard-data.ts';
import { claimsToSnapshot, openSnapshot } from './snapshot.ts';
import { runPod } from './task-pod.ts';

type Outcome = Pick<DataOrigin, 'copy' | 'whyNotCopied'>;

/** A copy whose snapshot is whole, and whose download may still be running. */
interface Copy {
  plan: CopyPlan;
  baseState: StoredState;
  at: string;
  filled: Promise<void>;
}

/** Makes the revision's missing claims as copies of its base's. Returns nothing if no claim is missing. */
export async function copyFromBase(deploy: DeployContext, base: string): Promise<Outcome | undefined> {
  const { cluster, locked, revision, timeline } = deploy;
  const { items } = await cluster.client.list({
    ...TYPES.volumeClaim,
    namespace: locked.target.namespace,
    metadataOnly: true,
  });
  const missing = claimMountsOf(revision.objects.map(({ object }) => object))
    .flatMap(claimsOf)
    .filter((claim) => !items.some(({ metadata }) => metadata.name === claim));
  if (!missing.length) return undefined;

  const onBusy = (): void =>
    timeline.report({ type: 'phase', message: `Waiting for another run to finish with ${base}` });
  const copy = await withBase(cluster, locked, base, onBusy, (lockedBase) => beginCopy(deploy, lockedBase, missing));
  if (copy && 'whyNot' in copy) return { whyNotCopied: copy.whyNot };
  if (!copy) {
    // The base may have been removed when the copy had begun.
    if (locked.state.copying) await discardUnfinished(cluster.client, locked);
    return { whyNotCopied: `${base} is not deployed` };
  }
  timeline.report({ type: 'phase', message: `Copying the data of ${base}` });
  await copy.filled;
  await recordCopy(deploy, copy);
  timeline.add(`Copied the data of ${base}`);
  return { copy: { base, sha: copy.baseState.good!.summary.commit.sha, at: copy.at } };
}

/** The claims are made while the snapshot's server starts, and filled while the base uploads to it. */
async function beginCopy(
  deploy: DeployContext,
  base: LockedEnvironment,
  missing: string[],
): Promise<Copy | { whyNot: string }> {
  const { state, record, target } = base;
  const { name } = target.identity;
  const isWhole =
    ['succeeded', 'rolled-back'].includes(record.lifecycle.lastDeploy.outcome) && !state.dueJobs && !state.copying;
  if (!state.good || !isWhole) return { whyNot: `the last deploy of ${name} did not finish` };
  const plan = planCopy(
    { ...state, revision: state.good },
    { ...deploy.locked.state, revision: deploy.revision },
    missing,
  );
  if ('whyNot' in plan) return { whyNot: `${name} does not suit, as ${plan.whyNot}` };
  const claims = await claimsToSnapshot(base);
  const lost = [...plan.sources.values()].find((claim) => !claims.includes(claim));
  if (lost) return { whyNot: `${name} has lost its volume ${lost}` };

  const onStop = (): void => deploy.timeline.report({ type: 'phase', message: `Stopping ${name} for a snapshot` });
  const abandoned = new AbortController();
  let filled = inBackground(createClaims(deploy, [...plan.sources.keys()]));
  try {
    const { taken, ...access } = await openSnapshot(base, claims, deploy.askedAt ?? Date.now(), onStop);
    const client = deploy.cluster.client.under(abandoned.signal);
    filled = inBackground(filled.then(() => download(client, deploy, plan, access, `Copying the data of ${name}`)));
    return { plan, baseState: state, at: await taken, filled };
  } catch (error) {
    abandoned.abort();
    await Promise.allSettled([filled]);
    throw error;
  }
}

async function createClaims({ cluster, locked, revision }: DeployContext, names: string[]): Promise<void> {
  const objects = plannedObjects(revision);
  const mounts = claimMountsOf([...objects.values()]);
  // A StatefulSet takes over a claim that has the name which its template would give.
  const claims = names.map((name): KubeObject => {
    const { spec } = mounts.find((mount) => claimsOf(mount).includes(name))!;
    const metadata = { name, namespace: locked.target.namespace };
    return objects.get(keyOf({ ...TYPES.volumeClaim, name })) ?? { ...TYPES.volumeClaim, metadata, spec };
  });
  // Until this mark is cleared, any later run deletes these claims and starts over.
  await locked.saveState({ copying: names });
  await Promise.all(claims.map((claim) => applyObject(cluster.client, claim, locked.namespace)));
}

async function download(
  client: KubeClient,
  { cluster, locked, revision }: DeployContext,
  { sources }: CopyPlan,
  access: SnapshotAccess,
  purpose: string,
): Promise<void> {
  const { target, settings } = locked;
  const objects = plannedObjects(revision);
  cluster.masker.add([access.token]);
  const pods = groupClaims(claimMountsOf([...objects.values()]), [...sources.keys()]).map(({ claims, workload }) => {
    const archives = new Map(claims.map((claim) => [claim, sources.get(claim)!]));
    const name = `slipway-download-${randomBytes(4).toString('hex')}`;
    return downloadPod(name, access, archives, { target, settings, revision, workload });
  });
  const config = [...new Set(pods.flatMap(configOf))].flatMap((key) => objects.get(key) ?? []);
  await Promise.all(config.map((object) => applyObject(client, object, locked.namespace)));
  await Promise.all(pods.map((pod) => runPod(client, pod, purpose)));
}

async function recordCopy({ cluster, locked }: DeployContext, { plan, baseState }: Copy): Promise<void> {
  const { namespace } = locked.target;
  // An earlier run of such a job is older than the copy, and would be taken for a sign that the job is due.
  await Promise.all(Object.keys(plan.doneJobs).map((name) => cluster.client.delete({ ...TYPES.job, name, namespace })));
  await locked.saveState({
    copying: undefined,
    copiedJobs: { ...locked.state.copiedJobs, ...plan.doneJobs },
    migrations: { ...baseState.migrations, ...locked.state.migrations },
  });
}

function plannedObjects({ objects }: Revision): Map<string, KubeObject> {
  return new Map(objects.flatMap(({ object, inPlace }) => (inPlace ? [] : [[keyOf(object), object] as const])));
}

function configOf(pod: KubeObject): string[] {
  const spec = podSpecOf(pod)!;
  return [
    ...configKeys(spec),
    ...(spec.imagePullSecrets ?? []).map(({ name = '' }) => keyOf({ ...TYPES.secret, name })),
  ];
}

import { randomBytes } from 'node:crypto';
import { type KubeObject, keyOf } from '../../kube/object.ts';
import { TYPES } from '../../kube/resources.ts';
import { podSpecOf } from '../../kube/workloads.ts';
import type { DataOrigin } from '../../model/data-origin.ts';
import { type CopyPlan, planCopy } from '../../plan/base/copy-plan.ts';
import { transferPod } from '../../plan/base/pods.ts';
import { groupClaims } from '../../plan/base/snapshot-plan.ts';
import { claimMountsOf, claimsOf } from '../../plan/data/mounts.ts';
import { configKeys } from '../../plan/stamp.ts';
import { withBase } from '../../state/base.ts';
import type { LockedEnvironment } from '../../state/locked-environment.ts';
import type { Snapshot, StoredState } from '../../state/stored.ts';
import { applyObject } from '../apply.ts';
import type { DeployContext } from '../deploy-context.ts';
import { snapshotOf } from './snapshot.ts';
import { runPod } from './task-pod.ts';

type Outcome = Pick<DataOrigin, 'copy' | 'whyNotCopied'>;

interface Source {
  plan: CopyPlan;
  snapshot: Snapshot;
  state: StoredState;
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
  const source = await withBase(cluster, locked, base, onBusy, (lockedBase) =>
    prepareSource(deploy, lockedBase, missing),
  );
  if (!source || 'whyNot' in source) return { whyNotCopied: source ? source.whyNot : `${base} is not deployed` };
  timeline.report({ type: 'phase', message: `Copying the data of ${base}` });
  await fillClaims(deploy, source, `Copying the data of ${base}`);
  timeline.add(`Copied the data of ${base}`);
  return { copy: { base, sha: source.state.good!.summary.commit.sha, at: source.snapshot.at } };
}

async function prepareSource(
  deploy: DeployContext,
  base: LockedEnvironment,
  missing: string[],
): Promise<Source | { whyNot: string }> {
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

  const onStop = (): void => deploy.timeline.report({ type: 'phase', message: `Stopping ${name} for a snapshot` });
  const snapshot = await snapshotOf(base, deploy.askedAt ?? Date.now(), onStop);
  const lost = [...plan.sources.values()].find((claim) => !snapshot.claims.includes(claim));
  return lost ? { whyNot: `${name} has lost its volume ${lost}` } : { plan, snapshot, state };
}

async function fillClaims(
  deploy: DeployContext,
  { plan, snapshot, state: baseState }: Source,
  purpose: string,
): Promise<void> {
  const { cluster, locked, revision } = deploy;
  const { client } = cluster;
  const { target, settings } = locked;
  const objects = new Map(
    revision.objects.flatMap(({ object, inPlace }) => (inPlace ? [] : [[keyOf(object), object] as const])),
  );
  const mounts = claimMountsOf([...objects.values()]);
  const copying = [...plan.sources.keys()];
  cluster.masker.add([snapshot.token]);
  const pods = groupClaims(mounts, copying).map(({ claims, workload }) => {
    const transfer = { action: 'download', server: snapshot.server, token: snapshot.token } as const;
    const archives = new Map(claims.map((claim) => [claim, plan.sources.get(claim)!]));
    const name = `slipway-download-${randomBytes(4).toString('hex')}`;
    return transferPod(name, transfer, archives, { target, settings, revision, workload }, snapshot.postgresOwners);
  });
  // A StatefulSet takes over a claim that has the name which its template would give.
  const claimObjects = copying.map((name): KubeObject => {
    const { spec } = mounts.find((mount) => claimsOf(mount).includes(name))!;
    return (
      objects.get(keyOf({ ...TYPES.volumeClaim, name })) ?? {
        ...TYPES.volumeClaim,
        metadata: { name, namespace: target.namespace },
        spec,
      }
    );
  });
  const configObjects = [...new Set(pods.flatMap(configOf))].flatMap((key) => objects.get(key) ?? []);

  // Until this mark is cleared, any later run deletes these claims and starts over.
  await locked.saveState({ copying });
  await Promise.all([...claimObjects, ...configObjects].map((object) => applyObject(client, object, locked.namespace)));
  await Promise.all(pods.map((pod) => runPod(client, pod, purpose)));

  // An earlier run of such a job is older than the copy, and would be taken for a sign that the job is due.
  await Promise.all(
    Object.keys(plan.doneJobs).map((name) => client.delete({ ...TYPES.job, name, namespace: target.namespace })),
  );
  await locked.saveState({
    copying: undefined,
    copiedJobs: { ...locked.state.copiedJobs, ...plan.doneJobs },
    migrations: { ...baseState.migrations, ...locked.state.migrations },
  });
}

function configOf(pod: KubeObject): string[] {
  const spec = podSpecOf(pod)!;
  return [
    ...configKeys(spec),
    ...(spec.imagePullSecrets ?? []).map(({ name = '' }) => keyOf({ ...TYPES.secret, name })),
  ];
}

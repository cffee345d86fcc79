import { randomBytes } from 'node:crypto';
import type { KubeClient } from '../../kube/client.ts';
import { withCleanupDeadline } from '../../kube/deadline.ts';
import { ignoring } from '../../kube/errors.ts';
import { LABEL } from '../../kube/labels.ts';
import { digest } from '../../kube/names.ts';
import { type KubeObject, refOf } from '../../kube/object.ts';
import { isLeaving, listPods, type Pod } from '../../kube/pods.ts';
import { TYPES } from '../../kube/resources.ts';
import { until } from '../../kube/watch.ts';
import { replicasOf } from '../../kube/workloads.ts';
import { DiagnosedError } from '../../model/errors.ts';
import { inBackground } from '../../model/promises.ts';
import { type ServeTask, SNAPSHOT_PORT, type SnapshotAccess, STOPPED_FOR } from '../../model/snapshot.ts';
import { serverGuards, serverPod, SNAPSHOT_FOLDER, SNAPSHOT_LABEL, uploadPod } from '../../plan/base/pods.ts';
import { groupClaims, planSnapshot } from '../../plan/base/snapshot-plan.ts';
import { claimsOf } from '../../plan/data/mounts.ts';
import { leaseRef } from '../../state/lease.ts';
import type { LockedEnvironment } from '../../state/locked-environment.ts';
import type { Snapshot } from '../../state/stored.ts';
import { retainClaims } from '../claims.ts';
import { runPod, startPod } from './task-pod.ts';

/** How long a server stays after its last call. A preview's pod may first need a node, an image and its volumes. */
const LINGER = 300_000;
/** A preview that comes later than this could find the server gone. */
const REUSE_WITHIN = 60_000;

/** Downloads may begin at once. What they get counts only if `taken` resolves, which it does with the snapshot's time. */
export interface OpenSnapshot extends SnapshotAccess {
  taken: Promise<string>;
}

/** The claims that a snapshot of the base would hold. */
export async function claimsToSnapshot({ cluster, target, state }: LockedEnvironment): Promise<string[]> {
  const { items } = await cluster.client.list({
    ...TYPES.volumeClaim,
    namespace: target.namespace,
    metadataOnly: true,
  });
  const planned = new Set(planSnapshot(state.good!).mounts.flatMap(claimsOf));
  return [...planned].filter((claim) => items.some(({ metadata }) => metadata.name === claim));
}

/**
 * A snapshot that holds all that was written to these claims before `since`. The base was not written to while it was
 * stopped, so every run that began before it started again shares one snapshot.
 */
export async function openSnapshot(
  base: LockedEnvironment,
  claims: string[],
  since: number,
  onStop: () => void,
): Promise<OpenSnapshot> {
  const { client } = base.cluster;
  const pods = await listPods(client, base.target.namespace);
  const { snapshot: last } = base.state;
  const isServed = pods.some(
    (pod) => pod.metadata.name === last?.pod && pod.status?.phase === 'Running' && !isLeaving(pod),
  );
  const isRecent = last && Date.parse(last.at) >= Math.max(since, Date.now() - REUSE_WITHIN);
  if (isRecent && isServed && claims.every((claim) => last.claims.includes(claim)))
    return { server: last.server, token: last.token, taken: Promise.resolve(last.at) };

  // A server that still runs may be handing an earlier snapshot to a preview.
  const leftovers = pods.filter(({ metadata, status }) => {
    const task = metadata.labels?.[SNAPSHOT_LABEL];
    return task && (task !== 'serve' || status?.phase !== 'Running');
  });
  await Promise.all(leftovers.map((pod) => client.delete(refOf(pod))));
  const server = await startServer(base);
  return {
    server: server.address,
    token: server.tokens.download,
    taken: inBackground(fill(server, base, claims, onStop)),
  };
}

interface Server {
  /** Of the snapshot. */
  id: string;
  pod: string;
  address: SnapshotAccess['server'];
  tokens: ServeTask['tokens'];
  /** The workloads that stop for the snapshot, and the patches that start them again. */
  stopping: KubeObject[];
  patches: { path: string; body: object[] }[];
}

/** The server comes first, as it starts the base again should this run be killed. */
async function startServer(base: LockedEnvironment): Promise<Server> {
  const { cluster, target, settings } = base;
  const { client } = cluster;
  const revision = base.state.good!;
  const id = randomBytes(4).toString('hex');
  const tokens = { upload: randomBytes(24).toString('hex'), download: randomBytes(24).toString('hex') };
  cluster.masker.add(Object.values(tokens));
  const { mounts, stop: writers } = planSnapshot(revision);
  const stopping = base.record.lifecycle.isAsleep ? [] : writers;

  const [account, policy, role, binding] = serverGuards(target, cluster.systemNamespace, writers);
  await Promise.all([
    retainClaims(client, [revision]),
    ...[account!, policy!].map((object) => client.apply(object)),
    client.apply(role!).then(() => client.apply(binding!)),
  ]);
  const patches = await Promise.all(
    stopping.map(async (workload) => ({ path: await client.path(refOf(workload)), body: restartPatch(workload, id) })),
  );
  const task: ServeTask = {
    action: 'serve',
    port: SNAPSHOT_PORT,
    folder: SNAPSHOT_FOLDER,
    tokens: { upload: digest(tokens.upload, 64), download: digest(tokens.download, 64) },
    linger: LINGER,
    restart: { lease: await client.path(leaseRef(target)), holder: base.runId, patches },
  };
  const pod = `slipway-snapshot-${id}`;
  const place = { target, settings, revision, workload: mounts[0]!.workload };
  const { status } = await startPod(client, serverPod(pod, task, place), purposeOf(base));
  return { id, pod, address: { host: status!.podIP!, port: SNAPSHOT_PORT }, tokens, stopping, patches };
}

/** Stops what writes to the base's volumes, has pods upload them, and starts the base again. Returns when that was. */
async function fill(
  { id, pod, address: server, tokens, stopping, patches }: Server,
  base: LockedEnvironment,
  claims: string[],
  onStop: () => void,
): Promise<string> {
  const { cluster, target, settings } = base;
  const revision = base.state.good!;
  const { mounts, stop: writers } = planSnapshot(revision);
  const uploaders = groupClaims(mounts, claims).map(({ claims: own, workload }, index) => {
    const place = { target, settings, revision, workload };
    return uploadPod(`slipway-upload-${id}-${index}`, { server, token: tokens.upload }, own, place);
  });
  let hasStayedStopped: boolean;
  try {
    if (stopping.length) onStop();
    await stop(cluster.client, writers, stopping, id, target.namespace);
    await Promise.all(uploaders.map((uploader) => runPod(cluster.client, uploader, purposeOf(base))));
  } finally {
    hasStayedStopped = await withCleanupDeadline(cluster, '30s', (own) => restart(own.client, patches));
  }
  if (!hasStayedStopped) {
    const summary = `${purposeOf(base)} failed: it was started again before its volumes had been read.`;
    throw new DiagnosedError({ cause: 'cluster', summary, advice: 'Deploy again.' });
  }
  const snapshot: Snapshot = { at: new Date().toISOString(), pod, server, token: tokens.download, claims };
  await base.saveState({ snapshot });
  return snapshot.at;
}

function purposeOf({ target }: LockedEnvironment): string {
  return `Taking a snapshot of ${target.identity.name}`;
}

/** It waits for the pods of all `writers`, as those of a base that has just gone to sleep may still be saving. */
async function stop(
  client: KubeClient,
  writers: KubeObject[],
  running: KubeObject[],
  id: string,
  namespace: string,
): Promise<void> {
  const patch = { metadata: { annotations: { [STOPPED_FOR]: id } }, spec: { replicas: 0 } };
  // A patch that was cut short could take effect after the base has been started again.
  const writer = client.with(AbortSignal.timeout(10_000));
  const patching = running.map((workload) => writer.patch(refOf(workload), patch));
  await Promise.allSettled(patching);
  await Promise.all(patching);
  const names = new Set<string | undefined>(writers.map(({ metadata }) => metadata.name));
  const isWriting = ({ metadata, status }: Pod): boolean =>
    names.has(metadata.labels?.[LABEL.engine]) && status?.phase !== 'Failed' && status?.phase !== 'Succeeded';
  await until<Pod, boolean>(client, { ...TYPES.pod, namespace }, (pods) => !pods.some(isWriting));
}

/** It applies only to a workload that is still stopped for this snapshot, so it undoes no later deploy or sleep. */
function restartPatch(workload: KubeObject, id: string): object[] {
  const annotation = `/metadata/annotations/${STOPPED_FOR.replace('/', '~1')}`;
  return [
    { op: 'test', path: annotation, value: id },
    { op: 'test', path: '/spec/replicas', value: 0 },
    { op: 'remove', path: annotation },
    { op: 'replace', path: '/spec/replicas', value: replicasOf(workload) },
  ];
}

/** Returns whether every workload was still stopped. */
async function restart(client: KubeClient, patches: { path: string; body: object[] }[]): Promise<boolean> {
  const call = {
    method: 'PATCH',
    query: { fieldManager: 'slipway' },
    contentType: 'application/json-patch+json',
  } as const;
  const results = await Promise.all(
    patches.map((patch) => client.request({ ...call, ...patch }).catch(ignoring(404, 422))),
  );
  return results.every(Boolean);
}

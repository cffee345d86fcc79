import { listStored } from '../commands/list.ts';
import type { SweepRequest } from '../commands/requests.ts';
import { type Cluster, under } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import { ANNOTATION } from '../kube/labels.ts';
import { refOf } from '../kube/object.ts';
import { describeStored, isExpired, type StoredEnvironment } from '../state/record.ts';
import { type CredentialsFor, sweepWithGitHub } from './sweep.ts';

const INTERVAL = 60 * 60_000;

export interface DueSweepRequest extends Pick<SweepRequest, 'sleepAfter' | 'signal'> {
  repo: string;
  /** The environment that the calling run has just dealt with, and which so gives no reason to sweep. */
  ownName: string;
  /** The run has hit a limit, which a preview that was left behind may be using up. */
  needsRoom?: boolean;
}

/**
 * Sweeps a repository if one of its other previews has expired, or no run has swept it for an hour. The time is noted
 * on a preview's Namespace, since CI's credential can write nowhere else. It goes with that preview, which only
 * brings the next sweep forward.
 */
export async function sweepWhenDue(
  cluster: Cluster,
  { ownName, needsRoom, ...request }: DueSweepRequest,
  credentialsFor: CredentialsFor,
): Promise<Awaited<ReturnType<typeof sweepWithGitHub>> | undefined> {
  const { client } = under(cluster, request.signal);
  const all = await listStored({ ...cluster, client }, request);
  const living = all.filter(({ namespace }) => !namespace.metadata.deletionTimestamp);
  const environments = living.map((stored) => describeStored(stored));
  const others = environments.filter(({ name }) => name !== ownName);
  if (!others.length) return undefined;
  if (!needsRoom && !others.some((other) => isExpired(other)) && living.some(wasSweptLately)) return undefined;

  // It is noted first, so that the other jobs of a matrix don't sweep too, nor every run while GitHub is down.
  const newest = living.reduce((a, b) => (a.record.updatedAt > b.record.updatedAt ? a : b));
  // The run's own preview is the one that this sweep is least likely to remove.
  const bearer = living[environments.findIndex(({ name }) => name === ownName)] ?? newest;
  const annotations = { [ANNOTATION.swept]: new Date().toISOString() };
  await client.patch(refOf(bearer.namespace), { metadata: { annotations } }).catch(ignoring(404));
  return sweepWithGitHub(cluster, request, credentialsFor, all);
}

/** A time far ahead, from a runner whose clock is wrong, must not put sweeps off. */
function wasSweptLately({ namespace }: StoredEnvironment): boolean {
  return Math.abs(Date.now() - Date.parse(namespace.metadata.annotations?.[ANNOTATION.swept] ?? '')) < INTERVAL;
}

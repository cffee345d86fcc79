import { gunzipSync, gzipSync } from 'node:zlib';
import type { V1Secret } from '@kubernetes/client-node';
import type { TimelineEntry } from '../model/environment.ts';
import { ConflictError, LimitError } from '../model/errors.ts';
import { ownerLabels, RESERVED, type Target } from '../kube/names.ts';
import type { KubeClient } from '../kube/client.ts';
import type { KubeObject, Raw } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { FORMAT, LABEL } from '../kube/labels.ts';
import type { Revision } from '../plan/draft.ts';
import type { Migrations } from '../config/spec.ts';
import type { ChartSecrets } from '../config/chart-secrets.ts';
import type { Settings } from '../config/settings.ts';
import { sign } from '../config/sign.ts';
import { checkFormat } from './format.ts';
import type { Cluster } from '../kube/cluster.ts';

const MAX_BYTES = 1_000_000;

/** What an environment remembers between runs. It holds secret values, so it is a Secret. */
export interface StoredState {
  /** Generated secrets by name. They outlive their use, as the volume that was set up with one does. */
  kept: Record<string, string>;
  /** The charts' random values, by release. */
  charts?: Record<string, ChartSecrets>;
  /** Every secret value that its pods may have printed. */
  masks: string[];
  good?: Revision;
  /** A failed revision that was left in place. */
  failed?: Revision;
  /** The files of `resetOn` that the data has had. */
  migrations?: Migrations;
  /** Set until a reset is ready for its rollout: the uids of the old claims, and the engines to restart. */
  discarding?: { claims: string[]; restart: string[] };
  /** The jobs that a reset has yet to run. */
  dueJobs?: string[];
  /** The claims that hold only a part of a copy of the base. */
  copying?: string[];
  /** The jobs whose work came with that copy, each with the hash of its pod template. */
  copiedJobs?: Record<string, string>;
  /** The last snapshot that a preview took of this environment. */
  snapshot?: Snapshot;
  timeline: TimelineEntry[];
}

export interface Snapshot {
  /** When the base was started again. Nothing was written to it between the snapshot and then. */
  at: string;
  /** The pod that holds it for a few minutes, its address, and the token that lets a caller read. */
  pod: string;
  server: { host: string; port: number };
  token: string;
  claims: string[];
}

export type StateSecret = Raw<V1Secret>;

export function fetchState(
  client: KubeClient,
  { namespace }: Pick<Target, 'namespace'>,
): Promise<StateSecret | undefined> {
  return client.get<StateSecret>({ ...RESERVED.state, namespace });
}

/** From here on, the running command masks the environment's secrets. */
export function decodeState(
  { masker }: Pick<Cluster, 'masker'>,
  secret: StateSecret | undefined,
  target: Target,
  settings: Settings,
): StoredState {
  if (!secret) return { kept: {}, masks: [], timeline: [] };
  checkFormat(secret, target.name);
  const packed = Buffer.from(secret.data?.state ?? '', 'base64');
  // A rollback applies these objects with the operator's rights, and an engine with `rbac` can write Secrets.
  if (atob(secret.data?.signature ?? '') !== sign(settings, `state ${target.id}`, packed)) {
    throw new ConflictError(
      `The stored state of ${target.name} was not written by this installation. Take the environment down and deploy it again.`,
    );
  }
  const state = JSON.parse(gunzipSync(packed).toString()) as StoredState;
  masker.add(state.masks);
  return state;
}

export function stateObject(state: StoredState, target: Target, settings: Settings): KubeObject {
  const packed = gzipSync(
    JSON.stringify({ ...state, good: withoutFiles(state.good), failed: withoutFiles(state.failed) }),
  );
  if (packed.length > MAX_BYTES) {
    throw new LimitError(
      "The environment's objects don't fit the 1 MB, compressed, that Slipway keeps for a rollback. Build large ConfigMaps into an image.",
    );
  }
  const labels = { ...ownerLabels(target), [LABEL.format]: String(FORMAT) };
  const data = { state: packed.toString('base64'), signature: btoa(sign(settings, `state ${target.id}`, packed)) };
  return { ...TYPES.secret, metadata: { name: RESERVED.state.name, namespace: target.namespace, labels }, data };
}

/** Files are named by their content and stay in the cluster until a later revision is good, so their names suffice. */
function withoutFiles(revision: Revision | undefined): Revision | undefined {
  const objects = revision?.objects.map((step) => {
    const { apiVersion, kind, metadata } = step.object;
    return metadata.labels?.[LABEL.files] ? { object: { apiVersion, kind, metadata }, inPlace: true } : step;
  });
  return revision && objects && { ...revision, objects };
}

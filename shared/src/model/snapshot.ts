// What the core and the in-cluster snapshot program agree on.

export const SNAPSHOT_PORT = 8642;
/** The variable that holds a `SnapshotTask` as JSON. */
export const SNAPSHOT_TASK = 'SLIPWAY_SNAPSHOT_TASK';
/** On a workload of a base while it is stopped: the id of the snapshot that it was stopped for. */
export const STOPPED_FOR = 'slipway.dev/stopped-for';

export type SnapshotTask = ServeTask | TransferTask;

/** Holds one snapshot: takes each volume's archive from the base, and hands it to previews. */
export interface ServeTask {
  action: 'serve';
  port: number;
  folder: string;
  /** SHA-256 digests, so that the pod's spec holds no token. */
  tokens: { upload: string; download: string };
  /** It ends when nobody has asked for anything for this many milliseconds. */
  linger: number;
  /** Should the run that holds this Lease die, the server sends these JSON patches to start the base again. */
  restart?: { lease: string; holder: string; patches: { path: string; body: object[] }[] };
}

export interface SnapshotAccess {
  server: { host: string; port: number };
  token: string;
}

export interface TransferTask extends SnapshotAccess {
  action: 'upload' | 'download';
  /** By the folder where a volume is mounted, the name of its archive. */
  volumes: Record<string, string>;
  /** A file in which the task leaves its exit code, for containers that wait for it. */
  exitFile?: string;
}

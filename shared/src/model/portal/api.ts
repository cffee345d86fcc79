// The backend plugin's REST API, below `discoveryApi.getBaseUrl('slipway')`. Every route needs credentials.
//
// A stream is server-sent events, read with `fetch` because EventSource can't send a token. Each event's `data` is one
// JSON value, and comment lines keep the connection open. A refusal comes before the stream, as an ordinary error.
import type { ClusterEvent, Environment, EnvironmentDetail, LogLine, Status } from '../environment.ts';
import type { Launch, LaunchForm, LaunchFormQuery, LaunchOptions, LaunchRequest } from './launch.ts';

export const PROJECT_SLUG_ANNOTATION = 'github.com/project-slug';

/** What the portal adds to an environment, for one caller. */
export interface PortalFacts {
  /** The cluster's name in app-config. With `name`, it identifies the environment. */
  cluster: string;
  /** The owner as an entity reference, where the catalog knows them. */
  ownerRef?: string;
  /** The catalog's components for the repository. */
  components: string[];
  /** Whether it is the caller's or one of their groups'. */
  mine: boolean;
  /** Without `logs`, a diagnosis comes with no log lines. */
  can: { logs: boolean; manage: boolean; delete: boolean };
}

export type PortalEnvironment = Environment & PortalFacts;
export interface PortalEnvironmentDetail extends EnvironmentDetail, PortalFacts {
  /** The request that updates it, if the caller launched it and may launch. */
  relaunch?: LaunchRequest;
}

/** What became of an environment that is gone. */
export interface Removal {
  at: string;
  /** After `failed`, the environment's `diagnosis` has the cause, and `commit.url` leads to its pull request. */
  reason: 'failed' | 'expired' | 'deleted';
  /** As it last stood. */
  environment: PortalEnvironment;
}

export interface ClusterHealth {
  name: string;
  /** While `unreachable`, its environments are listed as they were last seen. */
  state: 'connecting' | 'connected' | 'unreachable';
  message?: string;
}

export const SORT_KEYS = ['createdAt', 'expiresAt', 'name', 'repo', 'status', 'owner', 'cpu', 'memory'] as const;
export type SortKey = (typeof SORT_KEYS)[number];
export const MAX_PAGE_SIZE = 200;

export interface ListQuery {
  /** Words that must all occur: in the name, repository, title, branch, commit, owner or a URL. `#12` is that pull request. */
  search?: string;
  /** Repeat the parameter for several. */
  status?: Status[];
  /** `OWNER/NAME`, in any case. */
  repo?: string;
  cluster?: string;
  /** An environment's `owner` or `ownerRef`. */
  owner?: string;
  mine?: boolean;
  /** Default: `createdAt`, `desc`. */
  sort?: SortKey;
  order?: 'asc' | 'desc';
  offset?: number;
  /** Default: 50. */
  limit?: number;
}

export interface EnvironmentPage {
  items: PortalEnvironment[];
  /** How many match, over all pages. */
  total: number;
  /** Over the environments that match every filter but `status`. */
  statuses: Partial<Record<Status, number>>;
  /** Of every environment that the caller may read, sorted. */
  repos: string[];
  clusters: ClusterHealth[];
  canCreate: boolean;
}

/** A cue to fetch again. The server ends the stream every few minutes, so that credentials are checked anew. */
export type ChangeEvent =
  /** First on each connection, and whenever a cluster's health or whole list changes. */
  { type: 'sync' } | { type: 'change'; cluster: string; name: string; deleted: boolean };

export interface LogsQuery {
  engine?: string;
  container?: string;
  follow?: boolean;
  previous?: boolean;
  /** Lines from the end, per container. Default: 500. */
  tail?: number;
}

/** `end` or `error` comes last. A stream that stops without either was cut. */
export type LogEvent = { type: 'line'; line: LogLine } | { type: 'end' } | { type: 'error'; message: string };

/** Backstage's error reply: 400, 401, 403, 404, 409 (also for a limit), or 503 when the cluster can't be used. */
export interface ErrorReply {
  error: {
    name: string;
    message: string;
    /** The field of the request that is wrong. */
    field?: string;
    /** The environments that the message names, each by its `label`. */
    environments?: { cluster: string; name: string; label: string }[];
  };
}

export interface SweepReply {
  clusters: {
    name: string;
    swept: { name: string; action: string; reason: string }[];
    freedPorts: string[];
    /** What could not be swept, a sentence each. */
    problems: string[];
  }[];
}

/** The OpenAPI document is generated from this. `status` is 200 unless given. */
export interface PortalRoutes {
  /** Lists environments from memory, with no request to a cluster. 403 when the policy denies reading outright. */
  'GET /environments': { query: ListQuery; reply: EnvironmentPage };
  /** Announces changes to the environments that the caller may read. */
  'GET /changes': { stream: ChangeEvent };
  /** An environment with the live state of its engines. */
  'GET /environments/:cluster/:name': { reply: PortalEnvironmentDetail };
  /** Why it is gone, for a week after it went. */
  'GET /environments/:cluster/:name/removal': { reply: Removal };
  /** The Kubernetes events of its namespace. */
  'GET /environments/:cluster/:name/events': { reply: { items: ClusterEvent[] } };
  /** Streams its logs, with secrets masked. */
  'GET /environments/:cluster/:name/logs': { query: LogsQuery; stream: LogEvent };
  /** A .tar.gz of objects, events and logs. */
  'GET /environments/:cluster/:name/dump': { file: 'application/gzip' };
  /** Scales it to zero and keeps its data. */
  'POST /environments/:cluster/:name/sleep': { reply: PortalEnvironment };
  /** Begins to wake it. The environment's status tells how it ends. */
  'POST /environments/:cluster/:name/wake': { status: 202; reply: PortalEnvironment };
  /** Begins to restart one engine. */
  'POST /environments/:cluster/:name/restart': { body: { engine: string }; status: 202; reply: PortalEnvironment };
  /** Begins to return every volume, or one engine's, to its first state, and to run the jobs again. */
  'POST /environments/:cluster/:name/reset': { body: { engine?: string }; status: 202; reply: PortalEnvironment };
  /** Adds a duration such as `1d` to the present expiry. */
  'POST /environments/:cluster/:name/extend': { body: { duration: string }; reply: PortalEnvironment };
  /** A pinned environment does not expire. */
  'POST /environments/:cluster/:name/pin': { body: { pinned: boolean }; reply: PortalEnvironment };
  /** A link that lets a guest into its guarded endpoints for a while: `1d` by default, and at most `30d`. */
  'POST /environments/:cluster/:name/link': {
    body: { duration?: string; endpoint?: string };
    reply: { url: string; expiresAt: string };
  };
  /** Deletes it. It is listed as `terminating` until its namespace is gone. */
  'DELETE /environments/:cluster/:name': { status: 204 };
  /** What a launch form needs to know. */
  'GET /launch-options': { reply: LaunchOptions };
  /** Reads the repository for its variables, and gives the values that the caller last launched with. */
  'GET /launch-form': { query: LaunchFormQuery; reply: LaunchForm };
  /** Starts a launch and answers at once. */
  'POST /launches': { body: LaunchRequest; status: 202; reply: Launch };
  /** For whoever started it, from any replica. Poll it until `state` is no longer `running`. */
  'GET /launches/:id': { reply: Launch };
  /** The caller's last launch of each environment, if it is running or failed in the last day. Newest first. */
  'GET /launches': { reply: { items: Launch[] } };
  /** Stops it within a few seconds, on whichever replica. An update is rolled back, and a new environment removed. */
  'POST /launches/:id/cancel': { status: 204 };
  /** Forgets a launch that has ended, and the earlier ones of its environment. The environment stays. */
  'DELETE /launches/:id': { status: 204 };
  /** Runs the sweep now, for an administrator. */
  'POST /sweep': { body: { dryRun?: boolean }; reply: SweepReply };
}

import type { DataOrigin } from './data-origin.ts';

/** Whose preview this is: a pull request, a name, or both (one of several previews of a pull request). */
export interface Identity {
  /** `OWNER/NAME`. */
  repo: string;
  pr?: number;
  name?: string;
}

/** An environment, by its identity or by its `name`. */
export type EnvironmentRef = Identity | string;

/** What is being deployed. */
export interface Commit {
  sha?: string;
  branch?: string;
  /** The pull request's title: a stranger's text. */
  title?: string;
  /** The pull request's or the commit's web page. */
  url?: string;
}

export const STATUSES = ['deploying', 'ready', 'degraded', 'rolled-back', 'failed', 'sleeping', 'terminating'] as const;
/** `rolled-back` serves the last good revision after a failed update. `degraded` should serve and doesn't. */
export type Status = (typeof STATUSES)[number];

/** How the last deploy ended. It stays the same through sleep, a wake or a restart. */
export type DeployOutcome = 'running' | 'succeeded' | 'rolled-back' | 'failed';

export type Protocol = 'http' | 'grpc' | 'tcp' | 'udp';

export interface Endpoint {
  protocol: Protocol;
  url: string;
  host: string;
  port: number;
  /** The Service that answers. */
  service: string;
  /** Its port, by number or name. */
  servicePort?: number | string;
  /** For gRPC: the only services and methods that are routed. */
  methods?: string[];
  access?: 'unlisted' | 'public' | 'token' | 'team';
  /** A line to copy, such as `psql …`. */
  command?: string;
  /** Why the endpoint could not be tried from where Slipway ran. */
  unchecked?: string;
}

/** Whether a gate asks its visitors for a token, a link or a sign-in. */
export function isGated({ access }: Pick<Endpoint, 'access'>): boolean {
  return access === 'token' || access === 'team';
}

export type EngineKind = 'service' | 'stateful' | 'job' | 'pod';

export interface EngineSummary {
  name: string;
  kind: EngineKind;
  image: string;
  needs: string[];
  /** The Services that lead to it. */
  services: string[];
}

export type EngineState = 'waiting' | 'starting' | 'ready' | 'completed' | 'failed' | 'sleeping';

export interface EngineStatus extends EngineSummary {
  state: EngineState;
  detail?: string;
  replicas: { ready: number; wanted: number };
  restarts: number;
  containers: string[];
  /** Whether it keeps data that a reset would discard. */
  hasVolumes?: boolean;
}

export interface ChainSummary {
  name: string;
  client?: string;
  server: string;
  method?: string;
  ports: number[];
  elements: { name: string; placement: 'client' | 'server' | 'waypoint' }[];
}

export interface ChainCounters {
  chain: string;
  element: string;
  /** Summed over replicas, as are the other figures. */
  calls: number;
  dropped: number;
  errors: number;
  values: Record<string, number>;
}

export type Cause =
  | 'build'
  | 'image'
  | 'crash'
  | 'out-of-memory'
  | 'unschedulable'
  | 'quota'
  | 'job'
  | 'not-ready'
  | 'config'
  | 'rejected'
  | 'endpoint'
  | 'interrupted'
  | 'cluster';

/** Why a rollout failed. Secret values are masked; the rest is the application's own text. */
export interface Diagnosis {
  cause: Cause;
  engine?: string;
  summary: string;
  advice?: string;
  events: string[];
  logs: string[];
}

export type BuildState = 'building' | 'reused' | 'patched' | 'built';

export interface TimelineEntry {
  at: string;
  engine?: string;
  /** The name of an image that is being made. */
  build?: string;
  /** The state that the engine or the build entered. */
  state?: EngineState | BuildState;
  message: string;
}

/** A variable that a revision was deployed with. */
export interface Variable {
  name: string;
  /** The portal leaves values out for those who may not read logs. */
  value?: string;
  default?: string;
  /** Whether the value was passed in, and is not the config's default. */
  isGiven: boolean;
}

/** What the shared gate does with an environment whose requests pass it. */
export interface GateStatus {
  /** How long it may go unused before it sleeps, such as `1h`. */
  sleepAfter?: string;
  /** Or else why it does not sleep, as a sentence. */
  staysAwake?: string;
  /** Whether opening its URL is enough to wake it. */
  wakesOnRequest: boolean;
  /** Whether the gate is waking it now. */
  isWaking?: boolean;
  /** When a request last came, to about a minute. */
  usedAt?: string;
}

export interface Environment {
  name: string;
  namespace: string;
  identity: Identity;
  status: Status;
  lastDeploy: DeployOutcome;
  /** The commit that is running, or being deployed. */
  commit: Commit;
  /** A GitHub login, or an entity reference such as `user:default/guest`. */
  owner?: string;
  /** The front end that last deployed it. */
  via?: 'action' | 'cli' | 'portal';
  /** The host of the GitHub that its pull request is on, once a deploy has named that pull request's page. */
  githubHost?: string;
  createdAt: string;
  /** The last deploy, wake or restart. */
  updatedAt: string;
  /** Null while pinned. */
  expiresAt: string | null;
  pinned: boolean;
  endpoints: Record<string, Endpoint>;
  /** Where there is no endpoint: the reason, and the lines to add to the config. */
  whyNoUrl?: string;
  engines: EngineSummary[];
  chains: ChainSummary[];
  /** Requested cores and bytes, over all engines. */
  requests: { cpu: number; memory: number };
  data?: DataOrigin;
  gate?: GateStatus;
  diagnosis?: Diagnosis;
  /** What keeps a terminating namespace from going. */
  heldBy?: string[];
}

/** An environment with the live state of its engines. */
export interface EnvironmentDetail extends Environment {
  engines: EngineStatus[];
  /** The last rollout. */
  timeline: TimelineEntry[];
  counters: ChainCounters[];
  variables: Variable[];
}

export interface ClusterEvent {
  at: string;
  type: 'Normal' | 'Warning';
  reason: string;
  object: string;
  message: string;
  count: number;
}

export interface LogLine {
  engine: string;
  pod: string;
  container: string;
  at: string;
  text: string;
}

/** What a use case reports while it runs. */
export type Progress =
  /** The environment exists and is this run's to change. */
  | { type: 'accepted'; environment: Environment }
  | { type: 'phase'; message: string }
  | { type: 'engine'; engine: string; state: EngineState; detail?: string }
  | { type: 'build'; name: string; state: BuildState; detail?: string }
  | { type: 'note'; message: string }
  /** Values that a front end with a log of its own should mask. Never to be shown. */
  | { type: 'secrets'; values: string[] };

export type OnProgress = (progress: Progress) => void;

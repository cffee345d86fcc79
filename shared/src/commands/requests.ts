import type { Environment, OnProgress } from '../model/environment.ts';
import type { BuiltImage, RegistryLogin } from '../model/image.ts';
import type { SpecRequest } from '../config/spec.ts';
import type { Changes } from '../rollout/decision.ts';

export interface Operation {
  signal?: AbortSignal;
  onProgress?: OnProgress;
  /** Such as `5m`, the default. */
  timeout?: string;
}

/** What a front end knows about building where it runs. */
export interface BuildPolicy {
  /** The prefix to use when neither the request nor the installation names one. */
  defaultRegistry?: string;
  /** Whether new images there are expected to be public. */
  isPublic?: boolean;
  /** To push with, by host. They are tried before Docker's own credentials. */
  logins?: Record<string, RegistryLogin>;
  /** A password that ends with this run, and so is no credential to pull with later. */
  expiringToken?: string;
  /** The name of a buildx builder, or the address of a Docker daemon. Default: Docker's current one. */
  builder?: string;
  /** Why no Dockerfile may be run, if none may. Asked only for an image that can't be reused or patched. */
  refusal?: () => Promise<string | undefined>;
  /** What to do, in the front end's own terms, if the registry refuses a push. */
  pushAdvice?: string;
}

/** Whether a failed deploy is left in place. With `first-deploy`, an environment that has worked is rolled back. */
export type KeepOnFailure = boolean | 'first-deploy';

export interface UpRequest extends SpecRequest, Operation {
  /** Where built images go, such as `ghcr.io/acme/shop`. Default: SLIPWAY_REGISTRY, or else the installation's. */
  registry?: string;
  building?: BuildPolicy;
  /** Over the config's. */
  ttl?: string;
  keepOnFailure?: KeepOnFailure;
  /** Start with empty volumes: all, or those of these engines. */
  reset?: true | string[];
  /** Set when the environment is created, and kept from then on. */
  owner?: string;
  via?: Environment['via'];
  /** Refuse to create an environment for an owner who has this many. */
  maxPerOwner?: number;
  /** Refuse to change an environment that exists and has another owner. */
  onlyIfOwner?: boolean;
  /** Rises with each push, such as the event's time. A run below the last one's changes nothing. */
  order?: number;
  /**
   * Asked once the environment exists, and again after the rollout. On `false` the environment is removed.
   * It answers `true` when it can't tell.
   */
  isWanted?: () => Promise<boolean>;
  /** Whether the commit may be a fork's, which gets no build and no data of the base. Asked only where that matters. */
  isFork?: () => Promise<boolean>;
  /** Names the run in the Lease, so that `abandon` can finish for it. Default: unique to the call. */
  runId?: string;
}

export type { Changes };

export type UpResult =
  | {
      outcome: 'deployed';
      environment: Environment;
      changes: Changes;
      platforms: string[];
      builds: Record<string, BuiltImage>;
    }
  /** A newer run has been here. */
  | { outcome: 'superseded'; environment: Environment }
  /** The environment was taken down meanwhile, or is no longer wanted. Nothing is left. */
  | { outcome: 'withdrawn' };

export interface ResetRequest extends Operation {
  /** Default: all. */
  engine?: string;
}

export interface DownRequest extends Operation {
  /** Until the namespace is gone. */
  wait?: boolean;
  /** Asked beside the first reads. On `true` nothing is removed. */
  isWanted?: () => Promise<boolean>;
}

export interface DownResult {
  name: string;
  namespace: string;
  /** As it last stood; absent if there was none. */
  environment?: Environment;
  /** Whether `isWanted` stopped the removal. */
  isKept?: boolean;
}

export interface ListRequest {
  repo?: string;
  pr?: number;
  signal?: AbortSignal;
}

export interface LogsRequest {
  /** Default: all. */
  engine?: string;
  container?: string;
  follow?: boolean;
  /** The run before the container's last restart. */
  previous?: boolean;
  /** Lines from the end, per container. */
  tail?: number;
  signal?: AbortSignal;
}

export type PullRequestState = 'open' | 'closed' | 'unknown';

export interface SweepRequest {
  repo?: string;
  dryRun?: boolean;
  /** Put environments to sleep that have not been deployed or woken for this long, such as `12h`. */
  sleepAfter?: string;
  /** Only `closed` removes anything. Asked again under the lock before a removal. */
  pullRequestState?: (repo: string, pr: number, environment: Environment) => Promise<PullRequestState>;
  signal?: AbortSignal;
}

export interface SweepResult {
  swept: {
    environment: Environment;
    action: 'removed' | 'slept' | 'marked-failed';
    reason: 'expired' | 'closed' | 'idle' | 'interrupted';
  }[];
  /** Such as `20001/tcp`. */
  freedPorts: string[];
  /** One environment's trouble doesn't stop the sweep. */
  problems: { name: string; message: string }[];
}

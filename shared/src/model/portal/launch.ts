import type { Diagnosis, Identity, TimelineEntry } from '../environment.ts';

export interface LaunchOptions {
  /** The first is the default. */
  clusters: string[];
  /** How many environments one user may own on a cluster. */
  maxPerUser: number;
}

export interface LaunchRequest {
  /** An entity with `github.com/project-slug`, such as `component:default/shop`. */
  entityRef: string;
  /** A branch, tag or commit. Default: the repository's default branch. */
  ref?: string;
  /** Tells the caller's environments of one repository apart. Default: `ref`. Using one again, or the listed name, updates it. */
  name?: string;
  /** Each must be one that the repository reads. Default: those that the environment was last given. */
  vars?: Record<string, string>;
  /** Such as `4h`. Default: the config's, or else the installation's. */
  ttl?: string;
  cluster?: string;
}

export type LaunchFormQuery = Pick<LaunchRequest, 'entityRef' | 'ref' | 'name' | 'cluster'>;

/** What a launch of a component would deploy. */
export interface LaunchForm {
  /** The default branch, unless the query named a ref. */
  ref: string;
  cluster: string;
  name: string;
  identity: Identity;
  /** The environment that the launch would update. */
  existing?: { pinned: boolean; expiresAt: string | null };
  variables: OfferedVariable[];
  /** Why the repository's files could not be read. The variables are then those of the last launch. */
  problem?: string;
}

export interface OfferedVariable {
  name: string;
  default?: string;
  /** What the caller last gave it. */
  last?: string;
  /** Whether a launch fails without it. */
  isRequired: boolean;
}

export interface Launch {
  id: string;
  state: 'running' | 'succeeded' | 'failed';
  cluster: string;
  /** The environment's name, known from the start. */
  name: string;
  /** Its repository, and the name that it is listed by. */
  identity?: Identity;
  /** What was asked for, with the ref that it came to. */
  request?: LaunchRequest;
  /** Whether the environment has come to exist, so that it has a detail page. */
  created: boolean;
  startedAt: string;
  /** Oldest first. */
  progress: TimelineEntry[];
  /** The first web endpoint, once it has succeeded. */
  url?: string;
  /** Why it failed, in full. It may have several lines. */
  error?: string;
  /** Where a rollout failed. A new environment is kept, to look into, and one that worked is rolled back. */
  diagnosis?: Diagnosis;
}

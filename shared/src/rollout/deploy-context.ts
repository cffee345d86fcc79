import type { Cluster } from '../kube/cluster.ts';
import type { LockedEnvironment } from '../state/locked-environment.ts';
import type { StoredState } from '../state/stored.ts';
import type { DeployRequest } from './decision.ts';
import type { Timeline } from '../model/timeline.ts';

/** What the steps that get the volumes ready know of their deploy. */
export interface DeployContext extends DeployRequest {
  cluster: Cluster;
  locked: LockedEnvironment;
  timeline: Timeline;
  /** When the user asked for it, in milliseconds. A copy of the base holds all that was written there until then. */
  askedAt?: number;
  /** The stored state as the deploy found it. */
  stateBefore: StoredState;
}

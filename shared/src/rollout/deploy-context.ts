import type { Cluster } from '../kube/cluster.ts';
import type { LockedEnvironment } from '../state/locked-environment.ts';
import type { StoredState } from '../state/stored.ts';
import type { DeployRequest } from './decision.ts';
import type { Timeline } from './timeline.ts';

/** What the steps that get the volumes ready know of their deploy. */
export interface DeployContext extends DeployRequest {
  cluster: Cluster;
  locked: LockedEnvironment;
  timeline: Timeline;
  /** The stored state as the deploy found it. */
  stateBefore: StoredState;
}

import type { SourcePosition } from '../model/errors.ts';
import type { KubeClient } from '../kube/client.ts';
import type { ChartSecrets } from '../config/chart-secrets.ts';
import type { PlanContext, PlannedObject } from '../config/context.ts';
import type { Spec, SpecRequest } from '../config/spec.ts';

/** What reading a source's files needs. No cluster is among it. */
export interface SourceContext {
  spec: Pick<Spec, 'checkout' | 'folder' | 'registries'>;
  request: Pick<SpecRequest, 'run' | 'allowedRemotes'>;
  /** Where the config names the source. */
  from: SourcePosition;
  signal?: AbortSignal;
  /** The value of a reference such as `secrets.KEY`. */
  valueOf(reference: string): string;
}

/** What rendering a source for an environment needs. */
export interface Rendering extends SourceContext {
  spec: Spec;
  context: PlanContext;
  previous: EarlierDeploys;
  client: KubeClient;
}

/** A chart as one deploy installed or upgraded it. Like Helm, Slipway stores it for the next. */
export interface Release {
  revision: number;
  /** A digest of all that it was rendered from. While that stays the same, so does the release. */
  inputs: string;
  /** With the hooks that are due, in their order. */
  objects: PlannedObject[];
  notes: string[];
}

/** What the environment's stored state says. */
export interface EarlierDeploys {
  kept: Record<string, string>;
  charts?: Record<string, ChartSecrets>;
  good?: EarlierRevision;
  failed?: EarlierRevision;
}

interface EarlierRevision {
  objects: PlannedObject[];
  releases?: Record<string, Release>;
}

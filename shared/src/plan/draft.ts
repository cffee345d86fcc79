import type { V1Node } from '@kubernetes/client-node';
import type { Chain } from '../chains/chain.ts';
import type { PlanContext, PlanFacts, PlannedObject } from '../config/context.ts';
import type { SecretSources, UsedSecrets } from '../config/resolver.ts';
import type { Migrations, Spec } from '../config/spec.ts';
import type { Raw } from '../kube/object.ts';
import type { ChainSummary, Endpoint, Environment, Variable } from '../model/environment.ts';
import type { GatePlan } from '../model/shared-gate.ts';
import type { Claims } from '../routing/ports.ts';
import type { GateRoutes } from '../routing/shared-gate.ts';
import type { KeptData, ResetScope } from './data/history.ts';
import type { WatchedFiles } from './data/reset-on.ts';
import type { SuggestedEndpoint } from '../sources/exposure.ts';
import type { Release } from '../sources/rendering.ts';

/** One version of an environment: all that is needed to put it in place, now or in a rollback. */
export interface Revision {
  /** Equal for two revisions with the same objects, and the same plan for the shared gate. */
  hash: string;
  objects: PlannedObject[];
  data?: KeptData;
  resetOn?: WatchedFiles;
  base?: BaseRole;
  variables?: Variable[];
  /** Whether the environment was created with `team` as the access of endpoints that name none. */
  isTeamByDefault?: boolean;
  claims: Claims;
  gate?: GatePlan;
  summary: Pick<Environment, 'commit' | 'endpoints' | 'whyNoUrl' | 'engines' | 'chains' | 'requests'>;
  /** The charts' releases by name, from which the next deploy upgrades. */
  releases?: Record<string, Release>;
}

/** The config's `base`, and whether the environment is that base, a preview that copies it, or a fork's, which may not. */
export interface BaseRole {
  name: string;
  is: 'base' | 'preview' | 'fork';
}

/** What the steps that read files and run programs gave. */
export interface Rendered {
  /** Those of the manifests, overlays and charts. */
  objects: PlannedObject[];
  chains: Chain[];
  notes: string[];
  secrets: UsedSecrets;
  /** What the sources' own Ingresses and routes open, which a preview opens only through `expose`. */
  exposure?: Record<string, SuggestedEndpoint>;
  releases?: Record<string, Release>;
}

/** Everything that a plan is made from. */
export interface PlanInput extends PlanFacts {
  spec: Spec;
  rendered: Rendered;
  claims: Claims;
  endpoints: Record<string, Endpoint>;
  secrets: SecretSources;
  /** The results of the builds, by name. Without them, containers keep the names that the files give their images. */
  builtImages?: Record<string, string>;
  /** Absent for a credential that may not list them. */
  nodes?: Raw<V1Node>[];
  /** The environment's last good revision, and a failed one that was left in place after it. */
  previous: { good?: Revision; failed?: Revision };
  isTeamByDefault?: boolean;
  /** The data that this deploy discards. */
  reset?: ResetScope;
  /** The files of `resetOn` that the data has had. */
  migrations?: Migrations;
  base?: BaseRole;
}

/** A revision in the making. It is the planner's own, and shares no object with the input. */
export interface Draft {
  objects: PlannedObject[];
  data?: KeptData;
  gateRoutes?: GateRoutes;
  gate?: Omit<GatePlan, 'revision'>;
  chains: ChainSummary[];
  /** The names of the builds whose images the workloads run. */
  builds: string[];
  /** What the user should know, such as what was changed to fit a preview. */
  notes: string[];
}

/** One step of planning. It changes the draft, or throws to refuse it. */
export type Pass = (draft: Draft, input: PlanInput & PlanContext) => void;

import type { SourcePosition } from '../model/errors.ts';
import type { KubeClient } from '../kube/client.ts';
import type { PlanContext, PlannedObject } from '../config/context.ts';
import type { Spec, SpecRequest } from '../config/spec.ts';

/** What a source has to hand while it gives its objects. */
export interface Rendering {
  spec: Spec;
  request: SpecRequest;
  context: PlanContext;
  /** What earlier deploys kept, and the objects of the last good revision if there is one. */
  previous: { kept: Record<string, string>; objects?: PlannedObject[] };
  client: KubeClient;
  /** Helm's flags for what the cluster serves. */
  capabilities: Promise<string[]>;
  /** Where the config names the source. */
  from: SourcePosition;
  /** Secret values that went into the objects. A source adds to it. */
  secrets: Set<string>;
  /** Values to keep for the environment's life, by name. A source adds to it. */
  kept: Record<string, string>;
  note(message: string): void;
}

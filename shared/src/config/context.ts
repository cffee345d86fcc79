import type { Target } from '../kube/names.ts';
import type { KubeObject } from '../kube/object.ts';
import type { Commit } from '../model/environment.ts';
import type { SourcePosition } from '../model/errors.ts';
import type { Settings } from './settings.ts';

/** What is deployed where: all that rendering and planning know beside the repository's files. */
export interface PlanFacts {
  target: Target;
  commit: Commit;
  settings: Settings;
  systemNamespace: string;
  /** Whether a volume claim without a class gets a volume. */
  hasDefaultStorage: boolean;
  /** The address of the shared gate's Service, where the installation has the gate. */
  gateAddress?: string;
}

export interface PlanContext extends PlanFacts {
  /** The value of a reference such as `secrets.KEY`, `generated.db` or `expose.web.url`. */
  valueOf(reference: string): string;
}

export interface PlannedObject {
  object: KubeObject;
  /** Keys (`keyOf`) of objects that must be applied first and, if they are workloads, be ready or complete. */
  after?: string[];
  /** Where the repository declares it. */
  origin?: SourcePosition;
  /** In a stored revision: only the name was kept, and the object is in the cluster. */
  inPlace?: boolean;
}

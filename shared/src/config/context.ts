import type { Commit } from '../model/environment.ts';
import type { SourcePosition } from '../model/errors.ts';
import type { Target } from '../kube/names.ts';
import type { KubeObject } from '../kube/object.ts';
import type { Settings } from './settings.ts';

/** What planning knows beside the repository's files. */
export interface PlanContext {
  target: Target;
  commit: Commit;
  settings: Settings;
  systemNamespace: string;
  /** Whether a volume claim without a class gets a volume. */
  hasDefaultStorage: boolean;
  /** The value of a name such as `secrets.KEY`, `generated.db` or `expose.web.url`. */
  valueOf(reference: string): string;
  /** A secret value that is made once and kept for the environment's life. `make` defaults to a random one. */
  keep(name: string, make?: () => string): string;
  /** The value that `keep` holds already, without making one. */
  kept(name: string): string | undefined;
  /** Whether the environment has yet to have a good revision. */
  isFirst: boolean;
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

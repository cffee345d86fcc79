import type { SourcePosition } from '../model/errors.ts';

/** How to build one image. Paths are relative to the checkout. */
export interface Build {
  /** A folder, or the URL of a Git repository or an archive. */
  context: string;
  dockerfile: string;
  /** The Dockerfile's text, in place of the file. */
  inlineDockerfile?: string;
  target?: string;
  /** A value may hold references to endpoints. */
  args: Record<string, string>;
  /** Values by ID, for `RUN --mount=type=secret`. They may hold references. */
  secrets: Record<string, string>;
  /** Further contexts by name: a folder, `docker-image://IMAGE` or a URL. */
  contexts: Record<string, string>;
  /** Further contexts that are the results of other builds. */
  bases?: Record<string, Build>;
  /** Default: those of the nodes. */
  platforms?: string[];
  labels?: Record<string, string>;
  /** Further flags of `docker buildx build`. */
  flags?: string[];
  /** The IDs under which `RUN --mount=type=ssh` reaches the SSH agent. */
  ssh?: string[];
  /** Build it on every deploy, with no cache. */
  noCache?: boolean;
  origin?: SourcePosition;
}

export const IMAGE_CONTEXT = 'docker-image://';

/** Whether a context is fetched by the builder, and so is no folder of the checkout. */
export function isRemoteContext(context: string): boolean {
  return /^([a-z][-+a-z]*:\/\/|git@|github\.com\/)/i.test(context);
}

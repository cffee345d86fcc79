import * as z from 'zod';
import type { SourcePosition } from '../model/errors.ts';
import { resolvePath } from './checkout.ts';
import { text } from './scalars.ts';

const details = z.strictObject({
  context: text.default('.').describe('The folder to build, relative to the config file.'),
  dockerfile: text.default('Dockerfile').describe('Relative to the context.'),
  target: text.optional().describe('The stage to build. Default: the last.'),
  args: z
    .record(z.string(), text)
    .default({})
    .describe("Build arguments. They may hold endpoints' URLs, but no secret."),
  secrets: z.record(z.string(), text).default({}).describe('Values by ID, for `RUN --mount=type=secret,id=ID`.'),
  contexts: z
    .record(z.string(), text)
    .default({})
    .describe('Further contexts by name: a folder, or `docker-image://IMAGE`.'),
});

export const buildSchema = z.union([details, text.transform((context) => details.parse({ context }))]);

/** How to build one image. Paths are relative to the checkout. */
export interface Build {
  /** A folder, or the URL of a Git repository or an archive. */
  context: string;
  dockerfile: string;
  /** The Dockerfile's text, in place of the file. */
  inlineDockerfile?: string;
  /** In place of the lines of the context's `.dockerignore`. */
  ignorePatterns?: string[];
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

/** A build as the config writes it, with its paths starting at the checkout. `folder` is the config file's. */
export function locateBuild(written: z.output<typeof buildSchema>, folder: string, origin: SourcePosition): Build {
  const locate = (context: string): string => (isRemoteContext(context) ? context : resolvePath(folder, context));
  const context = locate(written.context);
  const contexts = Object.entries(written.contexts).map(([name, one]) => [name, locate(one)]);
  const dockerfile = isRemoteContext(context) ? written.dockerfile : resolvePath(context, written.dockerfile);
  return {
    ...written,
    context: context.replace(/(.)\/$/, '$1'),
    dockerfile,
    contexts: Object.fromEntries(contexts),
    origin,
  };
}

export const IMAGE_CONTEXT = 'docker-image://';

/** Whether a context is fetched by the builder, and so is no folder of the checkout. */
export function isRemoteContext(context: string): boolean {
  return /^([a-z][-+a-z]*:\/\/|git@|github\.com\/)/i.test(context);
}

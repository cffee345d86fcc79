import { InputError } from '../../model/errors.ts';
import { type Build, isRemoteContext } from '../../config/build.ts';
import type { Checkout } from '../../config/checkout.ts';
import { type Dockerfile, parseDockerfile } from '../dockerfile/parse.ts';
import { resolveTarget, type Stage, type StageRequest } from '../dockerfile/stages.ts';
import { BuildContext } from './context.ts';

/** A build with its Dockerfile read and its folders opened. */
export interface Recipe {
  build: Build;
  text: string;
  dockerfile: Dockerfile;
  /** The folders of the checkout by name. The main context has none. */
  contexts: Map<string | undefined, BuildContext>;
  /** False only if the Dockerfile surely doesn't name this further context. */
  mayUseContext(name: string): boolean;
  /** The stage that becomes the image, on a platform. */
  target(platform: string): Promise<Stage>;
}

/** Undefined for a remote context, whose Dockerfile only the builder sees. */
export async function readRecipe(
  checkout: Checkout,
  build: Build,
  readers: Pick<StageRequest, 'readImage' | 'readBase'>,
): Promise<Recipe | undefined> {
  if (isRemoteContext(build.context)) return undefined;
  await checkout.entry(build.context, build.origin);
  if (build.inlineDockerfile === undefined && !(await checkout.locate(build.dockerfile, build.origin)))
    throw new InputError({ ...build.origin, message: `There is no ${build.dockerfile} to build from.` });
  const text = build.inlineDockerfile ?? (await checkout.text(build.dockerfile, build.origin));
  const contexts: Recipe['contexts'] = new Map([[undefined, await BuildContext.open(checkout, build, text)]]);
  for (const [name, context] of Object.entries(build.contexts))
    if (!isRemoteContext(context)) contexts.set(name, await BuildContext.open(checkout, build, text, name));
  const mayUseContext = (name: string): boolean =>
    text.toLowerCase().includes(name.toLowerCase()) || /^\s*FROM\s.*\$|from=\S*\$/im.test(text);
  const dockerfile = parseDockerfile(text);
  const target: Recipe['target'] = (platform) => resolveTarget({ build, dockerfile, platform, ...readers });
  return { build, text, dockerfile, contexts, target, mayUseContext };
}

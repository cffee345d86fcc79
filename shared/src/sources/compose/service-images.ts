import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../model/errors.ts';
import type { ImageFacts } from '../../model/image.ts';
import type { Build } from '../../config/build.ts';
import { fullName, overrideKey } from '../../images/overrides.ts';
import { builderOf, type BuildSurroundings, buildOf } from './builds.ts';
import type { Project, Service } from './model.ts';
import { engineName } from './network.ts';

/** Where a service's image comes from, and what it says of itself. */
export interface ServiceImage {
  /** The name that the file gives it, or else the override, or else the name that Compose would give it. */
  image: string;
  /** From `images`. It takes the place of a build. */
  override?: string;
  build?: Build;
  facts?: ImageFacts;
}

/** Asks for all the images side by side. `overrides` are those of `images`. */
export async function imagesOf(
  names: string[],
  overrides: Record<string, string>,
  surroundings: BuildSurroundings,
): Promise<Map<string, ServiceImage>> {
  const reading = names.map(async (name) => [name, await imageOf(name, overrides, surroundings)] as const);
  return new Map(await Promise.all(reading));
}

async function imageOf(
  name: string,
  overrides: Record<string, string>,
  surroundings: BuildSurroundings,
): Promise<ServiceImage> {
  const { project, values, inspector } = surroundings;
  const { image: written } = project.services[name]!;
  const builder = builderOf(name, project);
  const override = overrideFor([name, builder ?? name], project.services, overrides);
  if (!builder) {
    const image = written || override || '';
    return { image, override, facts: image ? await inspector.inspect(override ?? image) : undefined };
  }
  const image = written || override || `${values.get('COMPOSE_PROJECT_NAME')}-${engineName(name)}`;
  if (!override) {
    const build = await buildOf(builder, surroundings);
    return { image, build, facts: await inspector.inspectBuild(build) };
  }
  // Only the Dockerfile says which files of the repository the image holds. It need not be there, as it is not built.
  const [pushed, described] = await Promise.all([
    inspector.inspect(override),
    buildOf(builder, { ...surroundings, note: () => undefined })
      .then((build) => inspector.inspectBuild(build))
      .catch((error: unknown) => {
        if (!(error instanceof InputError)) throw error;
        return undefined;
      }),
  ]);
  return { image, override, facts: pushed ? { ...pushed, copies: described?.copies } : described };
}

/** The image that `images` gives a service, the one that builds its image, or another that is built in the same way. */
function overrideFor(
  [name, builder]: [string, string],
  services: Record<string, Service>,
  overrides: Record<string, string>,
): string | undefined {
  const { build } = services[builder]!;
  const twins = Object.keys(services).filter((other) => build && isDeepStrictEqual(services[other]!.build, build));
  for (const each of [name, builder, ...twins]) {
    const key = Object.hasOwn(overrides, each)
      ? each
      : overrideKey(overrides, services[each]!.image ?? '', engineName(each));
    if (key) return overrides[key];
  }
  return undefined;
}

/** `images`, with the overrides of services under their engines' names. */
export function overridesByEngine(
  overrides: Record<string, string>,
  images: Map<string, ServiceImage>,
  project: Project,
): Record<string, string> {
  const result = { ...overrides };
  for (const [name, { override }] of images) {
    const { build, image } = project.services[name]!;
    if (!override || !(builderOf(name, project) ?? Object.hasOwn(overrides, name))) continue;
    delete result[name];
    result[engineName(name)] = override;
    // Whatever else runs the image that this service builds must get the new code too.
    if (build && image) result[fullName(image)] ??= override;
  }
  return result;
}

import path from 'node:path';
import { InputError } from '../../model/errors.ts';
import { type Build, isRemoteContext } from '../../config/build.ts';
import type { Checkout } from '../../config/checkout.ts';
import { suggest } from '../../config/problems.ts';
import type { ImageInspector } from '../../images/inspector.ts';
import { fullName } from '../../images/overrides.ts';
import { isOutside } from './file.ts';
import type { Project, Service } from './model.ts';
import type { Values } from './variables.ts';

const SERVICE_CONTEXT = 'service:';

export interface BuildSurroundings {
  project: Project;
  values: Values;
  checkout: Checkout;
  inspector: ImageInspector;
  note(message: string): void;
}

type Written = NonNullable<Service['build']>;

/** The service whose `build` makes this one's image: itself, or another that gives its result the same name. */
export function builderOf(name: string, { services }: Project): string | undefined {
  const { build, image } = services[name]!;
  if (build) return name;
  const makesImage = (other: Service): boolean => namesOf(other).includes(fullName(image!));
  return image && Object.keys(services).find((other) => makesImage(services[other]!));
}

/** The full names that Compose gives the image which a service builds. */
function namesOf({ build, image }: Service): string[] {
  return build ? [...(image ? [image] : []), ...(build.tags ?? [])].map(fullName) : [];
}

/** A service's `build`. `trail` holds the services whose builds wait for this one. */
export async function buildOf(name: string, surroundings: BuildSurroundings, trail: string[] = []): Promise<Build> {
  const { project, values, note } = surroundings;
  const service = project.services[name]!;
  const written = service.build!;
  const origin = service.origins.build;
  const refusal = (message: string): InputError =>
    new InputError({ ...origin, message: `services.${name}.build ${message}.` });
  if (trail.includes(name)) throw refusal(`needs its own result: ${[...trail, name].join(' → ')}`);
  if (written.privileged || written.entitlements?.length)
    throw refusal(
      'asks for privileges on the builder, which unmerged code does not get. Build it in a step of your own, and pass the result in "images"',
    );
  if (written.network === 'host') note(`${name}: it is built on the builder's usual network, not on the host's.`);

  const { context = '.', dockerfile = 'Dockerfile', additional_contexts: further = {} } = written;
  const contexts: Build['contexts'] = {};
  const bases: Record<string, Build> = {};
  for (const [key, source] of Object.entries(further)) {
    const other = source?.startsWith(SERVICE_CONTEXT) && source.slice(SERVICE_CONTEXT.length);
    if (!other) contexts[key] = source ?? '.';
    else if (project.services[other]?.build) bases[key] = await buildOf(other, surroundings, [...trail, name]);
    else throw refusal(`names the context ${source}, and no service of that name has a "build"`);
  }
  const args = Object.entries(written.args ?? {}).map(([key, value]) => [key, value ?? values.get(key)]);
  const build: Build = {
    context,
    dockerfile: isRemoteContext(context) || isOutside(dockerfile) ? dockerfile : path.posix.join(context, dockerfile),
    inlineDockerfile: written.dockerfile_inline,
    target: written.target || undefined,
    args: Object.fromEntries(args.filter(([, value]) => value !== undefined)),
    secrets: await secretsOf(name, surroundings, refusal),
    contexts,
    bases,
    platforms: service.platform ? [service.platform.replace(/^(?!.*\/)/, 'linux/')] : undefined,
    labels: Object.fromEntries(Object.entries(written.labels ?? {}).map(([key, value]) => [key, value ?? ''])),
    flags: flagsOf(written),
    ssh: pairsOf(written.ssh).map(([id]) => id),
    noCache: written.no_cache,
    origin,
  };
  // A Dockerfile may also start from another service's image simply by its name.
  const recipe = await surroundings.inspector.recipe(build);
  const named = recipe?.dockerfile.instructions.flatMap(({ keyword, text, flags }) =>
    keyword === 'FROM' ? text.split(/\s/, 1) : flags.flatMap(([flag, value]) => (flag === 'from' ? [value] : [])),
  );
  for (const image of named ?? []) {
    const isStage = new RegExp(`\\sas\\s+${image.replace(/\W/g, '\\$&')}\\s`, 'i').test(recipe!.text);
    const makesImage = (other: string): boolean =>
      other !== name && namesOf(project.services[other]!).includes(fullName(image));
    const other = !isStage && !Object.hasOwn(further, image) && Object.keys(project.services).find(makesImage);
    if (other) bases[image.replace(/:latest$/, '')] = await buildOf(other, surroundings, [...trail, name]);
  }
  return build;
}

/** A secret's file is seldom committed, so a value of its name stands in for it. */
async function secretsOf(
  name: string,
  { project, values, checkout, note }: BuildSurroundings,
  refusal: (message: string) => InputError,
): Promise<Record<string, string>> {
  const { build, origins } = project.services[name]!;
  const secrets: Record<string, string> = {};
  for (const { source, target = source } of build!.secrets ?? []) {
    if (!Object.hasOwn(project.secrets, source)) {
      const suggestion = suggest(source, Object.keys(project.secrets)).replace(/^(.+).$/, '.$1');
      throw refusal(`names the secret "${source}", which is not under the file's "secrets"${suggestion}`);
    }
    const { file, environment = source.toUpperCase().replace(/\W/g, '_') } = project.secrets[source]!;
    const isInCheckout = file && !isOutside(file) && (await checkout.locate(file, origins.build));
    const value = isInCheckout ? await checkout.text(file, origins.build) : values.get(environment);
    if (value !== undefined) secrets[target] = value;
    else note(`${name}: it is built without the secret ${source}. Supply ${environment} in "secrets".`);
  }
  return secrets;
}

/** Compose writes a mapping either as one, or as a list of `KEY=VALUE`. */
function pairsOf(written: unknown, separator = /=/): [string, string][] {
  if (!Array.isArray(written)) return Object.entries(written ?? {}).map(([key, value]) => [key, String(value)]);
  return written.map(String).map((line) => {
    const at = line.search(separator);
    return at < 0 ? [line, ''] : [line.slice(0, at), line.slice(at + 1)];
  });
}

function flagsOf({ network, shm_size: shmSize, extra_hosts: hosts, ulimits = {} }: Written): string[] {
  const limits = Object.entries(ulimits).map(([key, limit]) =>
    typeof limit === 'object' ? `${key}=${limit.soft}:${limit.hard}` : `${key}=${limit}`,
  );
  return [
    ...(network === 'none' ? ['--network=none'] : []),
    ...(shmSize ? [`--shm-size=${shmSize}`] : []),
    ...pairsOf(hosts, /[=:]/).map(([host, address]) => `--add-host=${host}:${address}`),
    ...limits.map((limit) => `--ulimit=${limit}`),
  ];
}

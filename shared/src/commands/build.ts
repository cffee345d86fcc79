import { type Build, IMAGE_CONTEXT, isRemoteContext } from '../config/build.ts';
import { holdsSecret, isSecretReference, referencesIn, replaceReferences } from '../config/references.ts';
import { ReferenceResolver } from '../config/resolver.ts';
import { configLogins } from '../images/access.ts';
import { ImageMaker } from '../images/build/image-maker.ts';
import { RegistryClient } from '../images/registry/client.ts';
import type { Cluster } from '../kube/cluster.ts';
import { type Deadline, withDeadline } from '../kube/deadline.ts';
import { BuildError, InputError, type Problem } from '../model/errors.ts';
import type { BuiltImage } from '../model/image.ts';
import { shortenDiagnosis } from '../model/masker.ts';
import { inBackground } from '../model/promises.ts';
import type { PlanInput } from '../plan/draft.ts';
import { platformsOf } from '../plan/nodes.ts';
import { planRevision } from '../plan/plan.ts';
import { callbackUrlOf } from '../routing/hosts.ts';
import { checkRemote } from '../sources/remotes.ts';
import { type DeployInputs, load } from './load.ts';
import { pullProblem } from './pull-check.ts';
import { hostOf, prefixOf } from './registry-prefix.ts';
import { render } from './render.ts';
import type { UpRequest } from './requests.ts';

/** Building has a limit of its own, since a timeout is chosen with the rollout in mind. */
const BUILD_TIMEOUT = '2h';

const NO_FORK_BUILDS =
  'A build runs the code of a pull request, so what may be a fork gets none in a job that holds secrets. Push the commit to a branch of this repository, or build it in a job without secrets and pass the result in "images".';
const SECRET_NAME = /TOKEN|SECRET|PASS|KEY|AUTH|CREDENTIAL/i;
const ARGUMENT_ADVICE =
  'and an argument stays in the image for all to read. List it under the build\'s "secrets", and read it with RUN --mount=type=secret. A value that is no secret goes in "vars".';

/** By the engine's name, or by the key of `builds`. */
export type BuiltImages = Record<string, BuiltImage>;

/** Makes and pushes the images that `up` would, and deploys nothing. */
export function build(outer: Cluster, request: UpRequest): Promise<{ builds: BuiltImages }> {
  return withDeadline(outer, request, async (cluster, deadline) => {
    const inputs = await load(cluster, request);
    const rendered = await render(cluster, inputs);
    return { builds: await buildImages(cluster, inputs, rendered, { deadline, willDeploy: false }) };
  });
}

/** Reuses, patches or builds the images that the workloads need, side by side. It writes nothing to the cluster. */
export async function buildImages(
  outer: Cluster,
  inputs: DeployInputs,
  rendered: PlanInput,
  { deadline, willDeploy = true }: { deadline: Deadline; willDeploy?: boolean },
): Promise<BuiltImages> {
  const builds = neededBuilds(outer, inputs, rendered);
  if (!builds.length) return {};
  const { request } = inputs;
  const prefix = prefixOf(inputs.request, inputs.facts.settings);
  if (!prefix) throw noRegistry(builds);

  const checkPull = async (cluster: Cluster, images: string[]): Promise<void> => {
    const problem = await pullProblem(cluster, inputs, images);
    if (problem && willDeploy) throw new InputError(problem);
    if (problem) request.onProgress?.({ type: 'note', message: problem });
  };
  // Whether a new package is public shows only once it exists.
  const checksAfterwards = request.building?.isPublic && prefix === request.building.defaultRegistry;
  const making = async (cluster: Cluster): Promise<BuiltImages> => {
    // Only a build takes long enough to be worth holding back until the answer is in.
    const maker = makerFor(cluster, inputs, prefix, () => pullChecked);
    const pullChecked: Promise<void> | undefined = checksAfterwards
      ? undefined
      : checkPull(cluster, [maker.homeOf(builds[0]![0])]);
    const images = inBackground(
      Promise.all(builds.map(async ([name, one]) => [name, await maker.make(name, one)] as const)),
    );
    request.onProgress?.({
      type: 'phase',
      message: `Making ${builds.length > 1 ? 'images' : 'an image'} in ${prefix}`,
    });
    await pullChecked;
    const made = await images;
    if (checksAfterwards) await checkPull(cluster, [...new Set(made.map(([, { image }]) => image))]);
    return Object.fromEntries(made);
  };
  try {
    return await deadline.paused(() => withDeadline(outer, { timeout: BUILD_TIMEOUT }, making));
  } catch (error) {
    throw error instanceof BuildError ? new BuildError(shortenDiagnosis(error.diagnosis, outer.masker)) : error;
  }
}

/** For a plan: each image as the registry has it or will name it, and a note for each that is yet to be made. */
export async function findImages(
  cluster: Cluster,
  inputs: DeployInputs,
  rendered: PlanInput,
): Promise<{ builtImages: Record<string, string>; notes: string[] }> {
  const builds = neededBuilds(cluster, inputs, rendered);
  const prefix = builds.length ? prefixOf(inputs.request, inputs.facts.settings) : undefined;
  if (!prefix) return { builtImages: {}, notes: builds.length ? [noRegistry(builds).message] : [] };
  const maker = makerFor(cluster, inputs, prefix);
  // Equal builds share the image of the first.
  const same = (one: Build): string => JSON.stringify({ ...one, origin: undefined });
  const found = await Promise.all(
    builds.map(async ([name, one]) => {
      const [first] = builds.find(([, other]) => same(other) === same(one))!;
      return { name, ...(await maker.find(first, one)) };
    }),
  );
  return {
    builtImages: Object.fromEntries(found.map(({ name, image }) => [name, image])),
    notes: found.filter(({ exists }) => !exists).map(({ name }) => `The image of ${name} is yet to be made.`),
  };
}

export function imagesOf(builds: BuiltImages): Record<string, string> {
  return Object.fromEntries(Object.entries(builds).map(([name, { image }]) => [name, image]));
}

/** The builds that a workload needs, with their URLs and secrets filled in. A plan that can't work is refused first. */
function neededBuilds(cluster: Cluster, { spec }: DeployInputs, rendered: PlanInput): [string, Build][] {
  const declared = Object.entries(spec.engines).flatMap(([name, { build: one }]) =>
    one ? [[name, one] as const] : [],
  );
  declared.push(...Object.entries(spec.builds));
  if (!declared.length) return [];
  const { builds: names } = planRevision(rendered);
  const resolver = new ReferenceResolver(spec, rendered.secrets, rendered.endpoints, callbackUrlOf(rendered.settings));
  const problems: Problem[] = [];

  const fill = (name: string, one: Build): Build => {
    for (const [key, value] of Object.entries(one.args).filter(([, text]) => holdsSecret(text))) {
      const message = `The build argument ${key} of ${name} holds ${referencesIn(value).find(isSecretReference)}, ${ARGUMENT_ADVICE}`;
      problems.push({ ...one.origin, message });
    }
    const filled = (values: Record<string, string>): Record<string, string> =>
      Object.fromEntries(Object.entries(values).map(([key, text]) => [key, replaceReferences(text, resolver.resolve)]));
    const secrets = filled(one.secrets);
    cluster.masker.add(Object.values(secrets));
    const bases = Object.entries(one.bases ?? {}).map(([key, base]) => [key, fill(key, base)]);
    return { ...one, args: filled(one.args), secrets, bases: Object.fromEntries(bases) };
  };
  const builds = declared.filter(([name]) => names.includes(name));
  const result = builds.map(([name, one]): [string, Build] => [name, fill(name, one)]);
  cluster.masker.add(resolver.used.masks);
  if (problems.length) throw new InputError(problems);
  return result;
}

function noRegistry(builds: [string, Build][]): InputError {
  const names = builds.map(([name]) => name);
  const advice = `Pass --registry PREFIX, or set one for the installation with \`slipway install --registry PREFIX\`. For an image that is built elsewhere, pass --image ${names[0]}=IMAGE.`;
  const message = `${names.join(', ')} ${names.length > 1 ? 'are' : 'is'} built from source, and there is no registry to push to. ${advice}`;
  return new InputError({ ...builds[0]![1].origin, message });
}

function makerFor(
  { client, masker }: Cluster,
  inputs: DeployInputs,
  prefix: string,
  beforeBuild?: () => Promise<void> | undefined,
): ImageMaker {
  const { request, spec, target, facts } = inputs;
  const { building = {}, allowedRemotes } = request;
  const logins = { ...facts.settings.pullLogins, ...configLogins(spec, request) };
  const given = building.logins ?? {};
  masker.add(Object.values(given).map(({ password }) => password));
  const platforms = platformsOf(facts.nodes ?? [], facts.settings).filter((platform) => platform.startsWith('linux/'));

  const checkMayBuild = async (name: string, one: Build): Promise<void> => {
    await beforeBuild?.();
    const refusal = (await building.refusal?.()) ?? ((await request.isFork?.()) && NO_FORK_BUILDS);
    if (refusal) throw new InputError({ ...one.origin, message: `${name} has to be built. ${refusal}` });
    await refuseUncommittedSecrets(name, one, spec);
    if (!allowedRemotes) return;
    if (one.ssh?.length) throw new InputError({ ...one.origin, message: `This server lends no SSH key to ${name}.` });
    for (const context of [one.context, ...Object.values(one.contexts)].filter(isFetched))
      checkRemote(context.replace(/#.*/, ''), allowedRemotes, one.origin ?? spec.where([]));
  };
  return new ImageMaker({
    prefix,
    repo: target.identity.repo.toLowerCase(),
    environment: target.name,
    platforms: platforms.length ? platforms : ['linux/amd64'],
    inspector: spec.inspector,
    registries: new RegistryClient({ logins: given, laterLogins: async () => logins, signal: client.signal }),
    logins,
    builder: building.builder,
    checkMayBuild,
    pushAdvice:
      building.pushAdvice ?? `Sign in with \`docker login ${hostOf(prefix)}\`, as an account that may push there.`,
    onProgress: request.onProgress,
    signal: client.signal!,
  });
}

/** A developer's own `.env` often holds tokens, which Compose would hand to a build as arguments. */
async function refuseUncommittedSecrets(name: string, one: Build, spec: DeployInputs['spec']): Promise<void> {
  const suspects = Object.entries(one.args).filter(
    ([key, value]) => SECRET_NAME.test(key) && spec.uncommitted?.some((secret) => value.includes(secret)),
  );
  const recipe = suspects.length ? await spec.inspector.recipe(one) : undefined;
  const [key] = suspects.find(([argument]) => recipe?.text.includes(argument) ?? true) ?? [];
  if (!key) return;
  const message = `The build argument ${key} of ${name} comes from a file that Git ignores, ${ARGUMENT_ADVICE}`;
  throw new InputError({ ...one.origin, message });
}

function isFetched(context: string): boolean {
  return isRemoteContext(context) && !context.startsWith(IMAGE_CONTEXT);
}

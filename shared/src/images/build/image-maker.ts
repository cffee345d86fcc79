import { randomBytes } from 'node:crypto';
import { messageOf, SlipwayError } from '../../model/errors.ts';
import type { BuiltImage, RegistryLogin } from '../../model/image.ts';
import type { OnProgress } from '../../model/environment.ts';
import { digest, slugOf } from '../../kube/names.ts';
import { type Build, IMAGE_CONTEXT } from '../../config/build.ts';
import type { ImageInspector } from '../inspector.ts';
import { parseImage } from '../reference.ts';
import type { RegistryClient } from '../registry/client.ts';
import { isDenied, RegistryError } from '../registry/errors.ts';
import type { Repository } from '../registry/repository.ts';
import { Buildx } from './buildx.ts';
import { FileHasher } from './files.ts';
import { makeFilesImage } from './files-image.ts';
import { type BuildInputs, hashInputs } from './inputs.ts';
import type { Recipe } from './recipe.ts';
import { patchImage } from './patch.ts';
import { patchBaseOf, savePatchBase } from './patch-base.ts';

export interface MakerOptions {
  /** Such as `ghcr.io/acme/shop`. Each image gets a repository below it. */
  prefix: string;
  /** The Git repository, and the environment. Their builds share caches. */
  repo: string;
  environment: string;
  /** Of the nodes. */
  platforms: string[];
  inspector: ImageInspector;
  /** Signs in with the credentials that may push. */
  registries: RegistryClient;
  /** For base images, by host. */
  logins: Record<string, RegistryLogin>;
  builder?: string;
  /** Throws if this run may not run the Dockerfile of `name`. */
  checkMayBuild(name: string, build: Build): Promise<void>;
  /** What to do when the registry refuses a push. */
  pushAdvice: string;
  onProgress?: OnProgress;
  signal: AbortSignal;
}

/** One image on its way. */
interface Job {
  name: string;
  /** With the images of other builds among its contexts. */
  build: Build;
  platforms: string[];
  /** The repository's name, with its registry. */
  home: string;
  repository: Repository;
  /** Absent for a remote context. */
  recipe?: Recipe;
  /** Absent where no hash can stand for the image. */
  inputs?: BuildInputs;
}

/** Gives each build its image by the first way that applies: reused, patched or built. */
export class ImageMaker {
  readonly #options: MakerOptions;
  readonly #hasher = new FileHasher();
  readonly #buildx: Buildx;
  readonly #made = new Map<string, Promise<BuiltImage>>();

  constructor(options: MakerOptions) {
    this.#options = options;
    this.#buildx = new Buildx(options.builder);
  }

  /** Equal builds share one image, in the repository of the first that asks. */
  async make(name: string, build: Build): Promise<BuiltImage> {
    const key = JSON.stringify(build, (field, value: unknown) => (field === 'origin' ? undefined : value));
    if (!this.#made.has(key)) this.#made.set(key, this.#make(name, build));
    const made = await this.#made.get(key)!;
    this.#options.onProgress?.({ type: 'build', name, state: made.how });
    return made;
  }

  /** The image if the registry has it, and else the name that it will get. It pushes nothing. */
  async find(name: string, build: Build): Promise<{ image: string; exists: boolean }> {
    if (Object.keys(build.bases ?? {}).length) return { image: this.homeOf(name), exists: false };
    const job = await this.#prepare(name, build);
    const found = await findImage(job).catch((error: unknown) => {
      if (!(error instanceof RegistryError)) throw error;
    });
    const tag = job.inputs ? `:${tagOf(job.inputs)}` : '';
    return { image: job.home + (found ? `@${found}` : tag), exists: Boolean(found) };
  }

  homeOf(name: string): string {
    return `${this.#options.prefix}/${slugOf(parseImage(name).path.split('/').at(-1)!, 100)}`;
  }

  async #make(name: string, written: Build): Promise<BuiltImage> {
    const making = Object.entries(written.bases ?? {}).map(async ([key, base]) => {
      // Builds that are wanted for their own sake ask first, so that they get their own names.
      await Promise.resolve();
      const { image } = await this.make(key, { ...base, platforms: written.platforms ?? base.platforms });
      return [key, IMAGE_CONTEXT + image];
    });
    const contexts = { ...written.contexts, ...Object.fromEntries(await Promise.all(making)) };
    const job = await this.#prepare(name, { ...written, contexts, bases: undefined });
    const result = (how: BuiltImage['how'], made: string): BuiltImage => ({ image: `${job.home}@${made}`, how });
    try {
      const found = await findImage(job);
      if (found) return result('reused', found);
      const patched = await this.#patch(job);
      return patched ? result('patched', patched) : result('built', await this.#build(job));
    } catch (error) {
      if (!isDenied(error)) throw error;
      throw new SlipwayError(`${job.home} refuses the push. ${messageOf(error)} ${this.#options.pushAdvice}`);
    }
  }

  async #prepare(name: string, build: Build): Promise<Job> {
    const { inspector, registries, repo, onProgress } = this.#options;
    const platforms = build.platforms ?? this.#options.platforms;
    const home = this.homeOf(name);
    const recipe = await inspector.recipe(build);
    const inputs = recipe && (await hashInputs(recipe, platforms, repo, this.#hasher));
    const reason = inputs ? inputs.uncertainty : 'its context is fetched by the builder';
    if (reason) onProgress?.({ type: 'note', message: `${name} is built on every deploy, because ${reason}.` });
    const repository = registries.repository(home, 'pull,push');
    return { name, build, platforms, home, repository, recipe, inputs: reason || build.noCache ? undefined : inputs };
  }

  async #patch({ repository, recipe, inputs }: Job): Promise<string | undefined> {
    if (!inputs) return undefined;
    const filesImage = await makeFilesImage(repository, recipe!, inputs, tagOf(inputs));
    if (filesImage) return filesImage;
    // The registry may have dropped a layer of the earlier image. A build doesn't need it.
    return patchImage(repository, inputs, tagOf(inputs)).catch(unlessRegistryRefuses);
  }

  async #build(job: Job): Promise<string> {
    const { name, build, recipe, platforms, home, repository, inputs } = job;
    const { repo, environment, registries, logins, signal, onProgress } = this.#options;
    await this.#options.checkMayBuild(name, build);
    onProgress?.({ type: 'build', name, state: 'building' });
    // A push that is going to be refused should be refused before minutes of building.
    await repository.beginUpload();
    const [ownCache, sharedCache] = [`cache-${digest(environment, 12)}`, `cache-${digest(repo, 12)}`];
    // Only this run knows the tag, so what it reads back is its own image.
    const tag = `build-${randomBytes(8).toString('hex')}`;
    const { hasInlineCache } = await this.#buildx.build({
      ...{ name, build, recipe, platforms, signal },
      image: `${home}:${tag}`,
      cacheFrom: [`${home}:${ownCache}`, `${home}:${sharedCache}`],
      cacheTo: `${home}:${ownCache}`,
      logins: { ...logins, ...registries.acceptedLogin(home) },
      onStep: (detail) => onProgress?.({ type: 'build', name, state: 'building', detail }),
    });

    const [pushed, after] = await Promise.all([
      repository.manifest(tag),
      inputs && hashInputs(recipe!, platforms, repo, this.#hasher),
    ]);
    if (!pushed) throw new SlipwayError(`The builder did not push ${home}:${tag}.`);
    const cache = hasInlineCache ? pushed : await repository.manifest(ownCache);
    // A file that was edited during the build may be in the image as it is now, which the hash doesn't describe.
    const isAsHashed = inputs && after?.hash === inputs.hash;
    const extras = [
      ...(cache ? [ownCache, sharedCache].map((one) => repository.tag(cache, one)) : []),
      ...(isAsHashed ? [recordPatchBases(repository, inputs, pushed.digest)] : []),
    ];
    // A registry with immutable tags, or one that takes only images, costs later runs time, but this one nothing.
    const storing = extras.map((extra) => extra.catch(unlessRegistryRefuses));
    await Promise.all([...storing, isAsHashed && repository.tag(pushed, tagOf(inputs)).catch(unlessRegistryRefuses)]);
    return pushed.digest;
  }
}

function tagOf({ hash }: BuildInputs): string {
  return `inputs-${hash.slice(0, 40)}`;
}

/** Some registries deny a repository that doesn't exist yet. If the credential is at fault, the push will say so. */
async function findImage({ repository, inputs }: Job): Promise<string | undefined> {
  try {
    return inputs && (await repository.manifest(tagOf(inputs)))?.digest;
  } catch (error) {
    if (isDenied(error)) return undefined;
    throw error;
  }
}

async function recordPatchBases(repository: Repository, inputs: BuildInputs, image: string): Promise<void> {
  const patchable = inputs.platforms.filter(({ finalSteps }) => finalSteps.some(({ copy }) => copy));
  const saving = patchable.map(async (platform) => {
    const remote = await repository.image(image, platform.platform);
    await savePatchBase(repository, platform, patchBaseOf(remote!, platform));
  });
  await Promise.all(saving);
}

function unlessRegistryRefuses(error: unknown): undefined {
  if (error instanceof RegistryError) return undefined;
  throw error;
}

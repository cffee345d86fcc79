import path from 'node:path';
import { messageOf, SlipwayError } from '../model/errors.ts';
import type { ImageFacts } from '../model/image.ts';
import type { Build } from '../config/build.ts';
import type { Checkout } from '../config/checkout.ts';
import { readRecipe, type Recipe } from './build/recipe.ts';
import { emptyConfig, factsOf, stageConfigOf } from './dockerfile/run-config.ts';
import type { Stage } from './dockerfile/stages.ts';
import { parseImage } from './reference.ts';
import { mirrorOf } from './registry/address.ts';
import type { RegistryClient } from './registry/client.ts';
import type { RemoteImage } from './registry/repository.ts';
import { copiesOf } from './dockerfile/copies.ts';
import { readImageFiles } from './layers.ts';

const USUAL_PLATFORM = 'linux/amd64';

/** Asks images what they say of themselves, each once in a run. An image that can't be read gives undefined. */
export class ImageInspector {
  readonly registries: RegistryClient;
  readonly #checkout: Checkout;
  readonly #images = new Map<string, Promise<RemoteImage | undefined>>();
  readonly #recipes = new WeakMap<Build, Promise<Recipe | undefined>>();
  readonly #failures = new Map<string, string>();

  constructor(checkout: Checkout, registries: RegistryClient) {
    this.#checkout = checkout;
    this.registries = registries;
  }

  /** A sentence for each reason that kept images from being read. */
  get notes(): string[] {
    const imagesByReason = new Map<string, string[]>();
    for (const [image, reason] of [...this.#failures].sort()) {
      if (mirrorOf(parseImage(image).registry) === 'none') continue;
      imagesByReason.set(reason, [...(imagesByReason.get(reason) ?? []), image]);
    }
    return [...imagesByReason].map(
      ([reason, images]) =>
        `The ports, volumes and health check of ${images.join(', ')} could not be read, so Slipway goes by your files and the image's name. ${reason}`,
    );
  }

  /** Why an image could not be read. */
  failureOf(image: string): string | undefined {
    return this.#failures.get(image);
  }

  async inspect(image: string): Promise<ImageFacts | undefined> {
    const remote = await this.read(image);
    return remote && { ...factsOf(stageConfigOf(remote.config.config ?? {})), digest: remote.digest };
  }

  /** What the image will say once it is built, going by its Dockerfile and its base image. */
  async inspectBuild(build: Build): Promise<ImageFacts> {
    const recipe = await this.recipe(build);
    const stage = await this.#target(build, build.platforms?.[0] ?? USUAL_PLATFORM);
    const copies = copiesOf(stage, recipe?.contexts ?? new Map()).map(({ from, to }) => ({ from, to }));
    return { ...factsOf(stage.config), copies };
  }

  /** Whether `.dockerignore` keeps a file or a whole folder of the checkout from the build's main context. */
  async isIgnored(build: Build, file: string): Promise<boolean> {
    const context = (await this.recipe(build))?.contexts.get(undefined);
    return context?.excludes(path.posix.relative(context.folder, file) || '.') ?? false;
  }

  /** The numbers of `NAME[:GROUP]`, from the image's own /etc/passwd. It downloads layers, so it is slow. */
  async resolveUser(image: string, user: string): Promise<{ uid: number; gid: number } | undefined> {
    const remote = await this.read(image);
    if (!remote) return undefined;
    const [name, group] = user.split(':');
    const wanted = ['/etc/passwd', ...(group && !/^\d+$/.test(group) ? ['/etc/group'] : [])];
    const reading = readImageFiles(this.registries.repository(image), remote.manifest.layers, wanted);
    const files = await reading.catch((error: unknown) => this.#fail(image, error));
    const rows = (file: string): string[][] => (files?.get(file) ?? '').split('\n').map((line) => line.split(':'));
    const account = rows('/etc/passwd').find((row) => row[0] === name || row[2] === name);
    const uid = Number(account?.[2] ?? name);
    const gid = Number(
      group ? (rows('/etc/group').find((row) => row[0] === group)?.[2] ?? group) : (account?.[3] ?? 0),
    );
    return Number.isInteger(uid) && Number.isInteger(gid) ? { uid, gid } : undefined;
  }

  recipe(build: Build): Promise<Recipe | undefined> {
    if (!this.#recipes.has(build)) {
      const reading = readRecipe(this.#checkout, build, {
        readImage: (image, platform) => this.read(image, platform),
        readBase: (base, platform) => this.#target(base, platform),
      });
      this.#recipes.set(build, reading);
    }
    return this.#recipes.get(build)!;
  }

  read(image: string, platform = USUAL_PLATFORM): Promise<RemoteImage | undefined> {
    const key = `${image} ${platform}`;
    if (!this.#images.has(key))
      this.#images.set(
        key,
        this.#read(image, platform).catch((error: unknown) => this.#fail(image, error)),
      );
    return this.#images.get(key)!;
  }

  async #target(build: Build, platform: string): Promise<Stage> {
    const config = { ...emptyConfig(), isPartial: true };
    const unseen: Stage = { base: { type: 'scratch' }, steps: [], config, args: new Set() };
    return (await this.recipe(build))?.target(platform) ?? unseen;
  }

  async #read(image: string, platform: string): Promise<RemoteImage | undefined> {
    const { registry, tag = 'latest', digest } = parseImage(image);
    const remote = await this.registries.repository(image).image(digest ?? tag, platform);
    if (!remote) this.#failures.set(image, `${registry} has no such image.`);
    return remote;
  }

  #fail(image: string, error: unknown): undefined {
    if (!(error instanceof SlipwayError) && (error as NodeJS.ErrnoException).code !== 'ECONNRESET') throw error;
    this.#failures.set(image, messageOf(error));
    return undefined;
  }
}

import { createHash, type Hash } from 'node:crypto';
import { isRemoteContext } from '../../config/build.ts';
import type { Origin, Read, Stage, Step } from '../dockerfile/stages.ts';
import { UNKNOWN } from '../dockerfile/words.ts';
import type { BuildContext } from './context.ts';
import { type ContextFile, type FileHasher, signatureOf } from './files.ts';
import type { Recipe } from './recipe.ts';

/** Another frontend may give a Dockerfile's lines any meaning. */
const STANDARD_SYNTAX = /^(docker\.io\/)?docker\/dockerfile(-upstream)?([:@]|$)/;

/** A step after the last RUN. */
export interface FinalStep {
  step: Step;
  /** Present for a plain COPY from a context, whose layer Slipway can make: the files of each thing that it names. */
  copy?: { context: BuildContext; sources: ContextFile[][] };
}

export interface PlatformInputs {
  platform: string;
  /** Of every input but the files of the plain COPY steps in `finalSteps`. */
  baseHash: string;
  finalSteps: FinalStep[];
}

export interface BuildInputs {
  /** Of all that the image is made from. */
  hash: string;
  platforms: PlatformInputs[];
  /** Why an equal hash would not mean an equal image, if it wouldn't. */
  uncertainty?: string;
}

/**
 * Hashes a build's inputs. `scope` keeps the images of different Git repositories apart: secrets are no part of the
 * hash, so one repository could otherwise get what was built with another's.
 */
export async function hashInputs(
  recipe: Recipe,
  platforms: string[],
  scope: string,
  hasher: FileHasher,
): Promise<BuildInputs> {
  const { target, args, secrets, labels = {}, flags = [], ssh = [] } = recipe.build;
  const sorted = (values: Record<string, string>): unknown => Object.entries(values).sort();
  const settings = [scope, recipe.text, target, sorted(args), Object.keys(secrets).sort(), sorted(labels), flags, ssh];
  const whole = createHash('sha256');
  const result: BuildInputs = { hash: '', platforms: [] };
  for (const platform of platforms) {
    const walk = new InputWalk(recipe, hasher);
    walk.add([platform, settings]);
    const finalSteps = await walk.addTarget(await recipe.target(platform));
    const baseHash = walk.hash.digest('hex');
    whole.update(baseHash);
    for (const files of finalSteps.flatMap(({ copy }) => copy?.sources ?? [[]])) addFiles(whole, files);
    result.platforms.push({ platform, baseHash, finalSteps });
    result.uncertainty ??= walk.uncertainty;
  }
  return { ...result, hash: whole.digest('hex') };
}

function addFiles(hash: Hash, files: ContextFile[]): void {
  for (const file of files) hash.update(`${file.path}\0${signatureOf(file)}\0`);
  hash.update('\0');
}

/** Goes through the stages that a target needs, and hashes what each of them reads. */
class InputWalk {
  readonly hash = createHash('sha256');
  uncertainty?: string;
  readonly #recipe: Recipe;
  readonly #hasher: FileHasher;
  readonly #seen = new Set<Step | Origin>();

  constructor(recipe: Recipe, hasher: FileHasher) {
    this.#recipe = recipe;
    this.#hasher = hasher;
  }

  add(value: unknown): void {
    this.hash.update(JSON.stringify(value));
  }

  /** Returns the steps after the last RUN, and leaves the files of the plain COPY steps among them out of the hash. */
  async addTarget({ base, steps }: Stage): Promise<FinalStep[]> {
    const { syntax } = this.#recipe.dockerfile;
    const isStandard = !syntax || STANDARD_SYNTAX.test(syntax);
    if (!isStandard) await this.#addRead({ origin: { type: 'context' }, sources: ['.'] });
    await this.#addBase(base);
    const lastRun = isStandard ? steps.findLastIndex(({ keyword }) => keyword === 'RUN') : steps.length;
    const finalSteps: FinalStep[] = [];
    for (const [index, step] of steps.entries()) {
      const copy = index > lastRun ? await this.#plainCopy(step) : undefined;
      if (copy) this.add(layoutOf(step, copy.sources));
      else await this.#addStep(step);
      if (index > lastRun) finalSteps.push({ step, copy });
    }
    return finalSteps;
  }

  async #plainCopy({ keyword, flags, reads: [read], destination, hasHeredoc }: Step): Promise<FinalStep['copy']> {
    const context = read?.origin.type === 'context' && this.#recipe.contexts.get(read.origin.name);
    if (keyword !== 'COPY' || !context || hasHeredoc) return undefined;
    const { from: _from, chown: _chown, chmod = '0', ...others } = flags;
    if (Object.keys(others).length || !/^0?[0-7]{1,3}$/.test(chmod)) return undefined;
    if ([destination, ...read.sources].some((text) => text.includes(UNKNOWN))) return undefined;

    const matches = read.sources.map((source) => ({ source, ...context.match(source) }));
    const isMissing = matches.some(({ source, files }) => !files.length && !/[*?[]/.test(source));
    const named = matches.flatMap(({ files }) => files);
    if (isMissing || !named.length || matches.some(({ isExact }) => !isExact)) return undefined;
    if (named.length > 1 && !destination.endsWith('/')) return undefined;
    const sources: ContextFile[][] = [];
    for (const file of named) sources.push(await this.#hasher.list(context, file));
    return { context, sources };
  }

  /** A stage's steps include those of the stages that it starts from, so only its first base remains. */
  async #addBase(base: Origin): Promise<void> {
    if (base.type === 'stage') await this.#addBase(base.stage.base);
    else await this.#addRead({ origin: base, sources: ['.'] });
  }

  async #addStep(step: Step): Promise<void> {
    if (this.#seen.has(step)) return;
    this.#seen.add(step);
    for (const read of step.reads) {
      const isRemote = (source: string): boolean => step.keyword === 'ADD' && /^([a-z]+:\/\/|git@)/.test(source);
      const remote = read.sources.find(isRemote);
      if (remote && !step.flags.checksum && !/#[\da-f]{40}\b/.test(remote))
        this.uncertainty ??= 'its Dockerfile has an ADD of a URL without --checksum';
      // With --parents, the folders above a source are copied too, and ** matches at any depth.
      const sources = 'parents' in step.flags ? ['.'] : read.sources.filter((source) => !isRemote(source));
      await this.#addRead({ ...read, sources });
    }
  }

  async #addRead({ origin, sources }: Read): Promise<void> {
    if (origin.type === 'image') {
      this.add(origin.remote?.manifest.config.digest ?? origin.image);
      if (!origin.remote && !origin.image.includes('@')) this.uncertainty ??= `${origin.image} could not be read`;
    }
    if (origin.type === 'stage' && !this.#seen.has(origin)) {
      this.#seen.add(origin);
      await this.#addBase(origin.stage.base);
      for (const step of origin.stage.steps) await this.#addStep(step);
    }
    if (origin.type !== 'context') return;
    const context = this.#recipe.contexts.get(origin.name);
    if (!context) {
      if (isRemoteContext(this.#recipe.build.contexts[origin.name!]!))
        this.uncertainty ??= `its context ${origin.name} is fetched by the builder`;
      return;
    }
    for (const source of sources) {
      const { files, isExact } = context.match(source);
      // A link, or a variable that only the builder knows, could lead anywhere in the context.
      for (const file of isExact && !source.includes(UNKNOWN) ? files : ['.'])
        addFiles(this.hash, await this.#hasher.list(context, file));
      this.add(null);
    }
  }
}

/** What decides the folders that a COPY makes on the way to its destination, and whether that is a folder itself. */
function layoutOf({ destination }: Step, sources: ContextFile[][]): unknown {
  const named = sources.map(([first]) => first!);
  const folders = named.filter(({ type }) => type === 'folder').map(({ path, mode }) => [path, mode]);
  return [folders, named[0]!.type, destination.endsWith('/') || named[0]!.path];
}

import path from 'node:path';
import { type ImageConfig, MEDIA_TYPE } from '../registry/manifest.ts';
import type { PlatformImage, Repository } from '../registry/repository.ts';
import { type ContextFile, signatureOf } from './files.ts';
import type { BuildInputs, FinalStep, PlatformInputs } from './inputs.ts';
import { entriesOf, isUnusual, placedFiles } from './copy-layer.ts';
import { pushLayer } from './layer.ts';
import { findPatchBase, type Listings, listFolders, namedFiles, type PatchBase, savePatchBase } from './patch-base.ts';
import { layersOfSteps, type Placement, readPlacement } from './placement.ts';

/** BuildKit's inline cache. It describes the earlier layers, so it would be false of the new ones. */
const INLINE_CACHE = 'moby.buildkit.cache.v0';

/** A step after the last RUN, compared with what it was in the earlier image. Paths are the image's. */
interface ComparedStep extends FinalStep {
  entry?: number;
  layer?: number;
  placement?: Placement;
  files: Map<string, ContextFile>;
  /** Added, edited or removed, each with whether it is and was a plain file. */
  changed: Map<string, boolean>;
  /** Those that the earlier image's step did not copy, or not as a folder where it is one now, or the reverse. */
  added: string[];
}

/**
 * Makes the image from an earlier one of which only the last COPY steps differ, by making their layers anew. Returns
 * its digest, or nothing if there is no such image or the result might differ from BuildKit's.
 */
export async function patchImage(
  repository: Repository,
  inputs: BuildInputs,
  tag: string,
): Promise<string | undefined> {
  const patched = await Promise.all(inputs.platforms.map((platform) => patchPlatform(repository, platform)));
  return patched.every((one) => one !== undefined) ? repository.putImage(patched, tag) : undefined;
}

async function patchPlatform(repository: Repository, inputs: PlatformInputs): Promise<PlatformImage | undefined> {
  const base = inputs.finalSteps.some(({ copy }) => copy) && (await findPatchBase(repository, inputs));
  const steps = base && (await compareSteps(repository, inputs, base));
  const stale = steps && stepsToRemake(steps);
  if (!stale || !(await fitsOtherLayers(repository, inputs, base, steps))) return undefined;

  const [manifest, config] = [structuredClone(base.manifest), structuredClone(base.config)];
  const created = new Date().toISOString();
  const mediaType = manifest.mediaType === MEDIA_TYPE.dockerManifest ? MEDIA_TYPE.dockerLayer : MEDIA_TYPE.layer;
  const pushing = stale.map(async (step) => {
    const { diffId, ...blob } = await pushLayer(repository, entriesOf(step, step.placement!));
    manifest.layers[step.layer!] = { mediaType, ...blob };
    config.rootfs.diff_ids[step.layer!] = diffId;
    config.history![step.entry!]!.created = created;
  });
  await Promise.all(pushing);
  return { manifest, config: { ...config, created, [INLINE_CACHE]: undefined } as ImageConfig };
}

async function compareSteps(
  repository: Repository,
  { finalSteps }: PlatformInputs,
  base: PatchBase,
): Promise<ComparedStep[] | undefined> {
  const written = finalSteps.map(({ step }) => step);
  const positions = layersOfSteps(written, base.config);
  if (!positions) return undefined;
  const comparing = finalSteps.map(async (final, index): Promise<ComparedStep> => {
    const { entry, layer } = positions[index] ?? {};
    const placement =
      layer === undefined ? undefined : await readPlacement(repository, base.manifest.layers[layer]!, final.step);
    const place = placement ?? { destination: final.step.destination, isFolder: true };
    const files = placedFiles(namedFiles(final), place);
    const before = placedFiles(base.steps[index]!, place);
    return { ...final, entry, layer, placement, files, ...differences(before, files) };
  });
  return Promise.all(comparing);
}

function differences(
  before: Map<string, string>,
  files: Map<string, ContextFile>,
): Pick<ComparedStep, 'changed' | 'added'> {
  const changed = new Map<string, boolean>();
  const added: string[] = [];
  for (const name of new Set([...before.keys(), ...files.keys()])) {
    const [was, file] = [before.get(name), files.get(name)];
    const is = file && signatureOf(file);
    if (was === is) continue;
    changed.set(
      name,
      [was, is].every((signature) => !signature || signature.startsWith('file')),
    );
    if (is && is.startsWith('folder') !== was?.startsWith('folder')) added.push(name);
  }
  return { changed, added };
}

/** Undefined where a change could also show in a layer that only BuildKit can make, or could make its build fail. */
function stepsToRemake(steps: ComparedStep[]): ComparedStep[] | undefined {
  const stale: ComparedStep[] = [];
  const changed = new Map<string, boolean>();
  const isFolderAt = new Map<string, boolean>();
  for (const current of steps) {
    const { step, copy, placement, files } = current;
    const destination = path.posix.resolve(step.destination);
    const paths = [...changed.keys()];
    if (!placement && step.keyword !== 'WORKDIR' && (copy ?? changed.size)) return undefined;
    // A layer repeats the folders on the way to its destination.
    if (paths.some((file) => holds(file, destination))) return undefined;
    if (!copy) {
      const overlaps = step.keyword !== 'WORKDIR' && paths.some((file) => holds(destination, file));
      if (overlaps || [...changed.values()].includes(false)) return undefined;
      continue;
    }
    for (const [name, { type }] of namedFiles(current)) {
      const file = placement!.isFolder ? path.posix.join(destination, name) : destination;
      if (isFolderAt.get(file) === (type !== 'folder')) return undefined;
      isFolderAt.set(file, type === 'folder');
    }
    // BuildKit leaves a file out of a layer if the layers below have it already, which may no longer be so.
    if (!current.changed.size && !paths.some((file) => files.has(file))) continue;
    if (('chown' in step.flags && !placement!.owner) || [...files.values()].some(isUnusual)) return undefined;
    stale.push(current);
    for (const [file, isPlain] of current.changed) changed.set(file, isPlain && (changed.get(file) ?? true));
  }
  return stale;
}

/** Whether `file` is `folder` or lies below it. */
function holds(folder: string, file: string): boolean {
  return folder === '/' || `${file}/`.startsWith(`${folder}/`);
}

/**
 * BuildKit refuses to copy a folder over a file or a link, and the reverse. To rule that out for a new path, the other
 * layers are listed once, and the listing is kept in the registry.
 */
async function fitsOtherLayers(
  repository: Repository,
  inputs: PlatformInputs,
  base: PatchBase,
  steps: ComparedStep[],
): Promise<boolean> {
  const added = steps.flatMap(({ added: paths, files }) =>
    paths.map((file) => ({ file, isFolder: files.get(file)!.type === 'folder' })),
  );
  const copies = steps.filter(({ copy }) => copy);
  let lookUp = lookUpIn(base.listings ?? []);
  if (added.some(({ file }) => lookUp(file) === 'unknown')) {
    const others = base.manifest.layers.filter((_, index) => !copies.some(({ layer }) => layer === index));
    const folders = copies.flatMap(({ files }) => [...files.keys()].map((file) => path.posix.dirname(file)));
    const listings = await listFolders(repository, others, new Set(folders));
    await savePatchBase(repository, inputs, { ...base, listings });
    lookUp = lookUpIn(listings);
  }
  const parents = new Set(copies.flatMap(({ placement }) => placement!.parents.map((parent) => parent.path)));
  return added.every(({ file, isFolder }) =>
    isFolder ? lookUp(file) !== 'other' : lookUp(file) !== 'folder' && !parents.has(file),
  );
}

type Presence = 'folder' | 'other' | 'absent' | 'unknown';

function lookUpIn(listings: Listings): (file: string) => Presence {
  const folders = new Map(listings.map(([folder, entries]) => [folder, new Map(entries)]));
  return function lookUp(file): Presence {
    const parent = path.posix.dirname(file);
    const listing = folders.get(parent);
    if (!listing) return parent !== '/' && lookUp(parent) === 'absent' ? 'absent' : 'unknown';
    if (!listing.has(path.posix.basename(file))) return 'absent';
    return listing.get(path.posix.basename(file)) ? 'folder' : 'other';
  };
}

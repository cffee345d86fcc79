// Beside each image that BuildKit makes, the registry keeps what a later run needs to patch it.
import path from 'node:path';
import { readLayer } from '../layers.ts';
import { digestOf, type ImageConfig, type ImageManifest, MEDIA_TYPE } from '../registry/manifest.ts';
import type { RemoteImage, Repository } from '../registry/repository.ts';
import { signatureOf } from './files.ts';
import type { FinalStep, PlatformInputs } from './inputs.ts';

const CONFIG_TYPE = 'application/vnd.slipway.patch-base.v1+json';

export interface PatchBase {
  manifest: ImageManifest;
  config: ImageConfig;
  /** For each step after the last RUN: the signatures of the files that it copied, by their names in `namedFiles`. */
  steps: [name: string, signature: string][][];
  /** For some folders: the names that the other layers have in them, each with whether it is a folder. */
  listings?: Listings;
}

export type Listings = [folder: string, entries: [name: string, isFolder: boolean][]][];

function tagOf({ baseHash }: PlatformInputs): string {
  return `base-${baseHash.slice(0, 40)}`;
}

/** The files of a COPY by their path below its destination. Where two sources have one, the later counts. */
export function namedFiles({ copy }: FinalStep): [string, NonNullable<FinalStep['copy']>['sources'][0][0]][] {
  return (copy?.sources ?? []).flatMap(([top, ...below]) => {
    if (top!.type !== 'folder') return [[path.posix.basename(top!.path), top!] as const];
    const skipped = top!.path === '.' ? 0 : top!.path.length + 1;
    return below.map((file) => [file.path.slice(skipped), file] as const);
  }) as ReturnType<typeof namedFiles>;
}

export function patchBaseOf({ manifest, config }: RemoteImage, { finalSteps }: PlatformInputs): PatchBase {
  const steps = finalSteps.map((step) =>
    namedFiles(step).map(([name, file]): [string, string] => [name, signatureOf(file)]),
  );
  return { manifest, config, steps };
}

/** It is stored as an artifact that names the image's layers, so they stay in the registry as long as it does. */
export async function savePatchBase(repository: Repository, inputs: PlatformInputs, base: PatchBase): Promise<void> {
  const body = Buffer.from(JSON.stringify(base));
  const config = { mediaType: CONFIG_TYPE, digest: digestOf(body), size: body.length };
  await repository.putBlob(config, body);
  const layers = base.manifest.layers.map((layer) => ({
    ...layer,
    mediaType: layer.mediaType === MEDIA_TYPE.dockerLayer ? MEDIA_TYPE.layer : layer.mediaType,
  }));
  await repository.putManifest({ schemaVersion: 2, mediaType: MEDIA_TYPE.manifest, config, layers }, tagOf(inputs));
}

export async function findPatchBase(repository: Repository, inputs: PlatformInputs): Promise<PatchBase | undefined> {
  const found = (await repository.manifest(tagOf(inputs)))?.content;
  if (!found || !('config' in found) || found.config.mediaType !== CONFIG_TYPE) return undefined;
  return repository.config<PatchBase>(found.config.digest);
}

/** Streams layers to learn what they have in these folders. What a later layer deletes is still listed. */
export async function listFolders(
  repository: Repository,
  layers: ImageManifest['layers'],
  folders: Set<string>,
): Promise<Listings> {
  const reading = layers.map(async (layer) => {
    const found: [string, boolean][] = [];
    await readLayer(repository, layer, (file, { type }) => {
      if (folders.has(path.posix.dirname(file))) found.push([file, type === 'Directory']);
    });
    return found;
  });
  const listings = new Map([...folders].map((folder) => [folder, new Map<string, boolean>()]));
  for (const [file, isFolder] of (await Promise.all(reading)).flat())
    listings.get(path.posix.dirname(file))!.set(path.posix.basename(file), isFolder);
  return [...listings].map(([folder, entries]) => [folder, [...entries]]);
}

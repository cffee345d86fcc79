import path from 'node:path';
import { type ImageConfig, MEDIA_TYPE } from '../registry/manifest.ts';
import type { Repository } from '../registry/repository.ts';
import { entriesOf, isUnusual } from './copy-layer.ts';
import type { BuildInputs, FinalStep } from './inputs.ts';
import { type LayerEntry, pushLayer } from './layer.ts';
import type { Placement } from './placement.ts';
import type { Recipe } from './recipe.ts';

/** What BuildKit gives an image that starts from scratch. */
const EMPTY_CONFIG = { Env: ['PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin'], WorkingDir: '/' };

/**
 * Makes an image that is `FROM scratch` and one COPY of a file or the whole context, as that of a large mounted folder
 * is. It needs no earlier image to patch. Returns its digest, or nothing for any other image.
 */
export async function makeFilesImage(
  repository: Repository,
  recipe: Recipe,
  { platforms }: BuildInputs,
  tag: string,
): Promise<string | undefined> {
  const [final] = platforms[0]!.finalSteps;
  if (!final?.copy || !isOneCopy(recipe) || final.copy.sources.flat().some(isUnusual)) return undefined;
  const placement = placementOf(final);
  if (!placement) return undefined;

  const { diffId, ...layer } = await pushLayer(repository, entriesOf(final, placement));
  const images = platforms.map(({ platform }) => {
    const [os, architecture, variant] = platform.split('/') as [string, string, string?];
    const rootfs = { type: 'layers', diff_ids: [diffId] };
    const config: ImageConfig = { os, architecture, variant, config: EMPTY_CONFIG, rootfs };
    const layers = [{ mediaType: MEDIA_TYPE.layer, ...layer }];
    return { manifest: { mediaType: MEDIA_TYPE.manifest, config: { mediaType: MEDIA_TYPE.config }, layers }, config };
  });
  return repository.putImage(images, tag);
}

function isOneCopy({ dockerfile: { instructions }, build }: Recipe): boolean {
  const [from, copy, ...more] = instructions;
  const hasExtras = [build.labels, build.flags, build.contexts].some((extras) => Object.keys(extras ?? {}).length);
  return from?.text === 'scratch' && !from.flags.length && !copy?.flags.length && !more.length && !hasExtras;
}

function placementOf({ step, copy }: FinalStep): Placement | undefined {
  const [source, ...others] = copy!.sources.map(([top]) => top!);
  if (others.length || (source!.path !== '.' && source!.type !== 'file')) return undefined;
  const isFolder = source!.path === '.' || step.destination.endsWith('/');
  const destination = path.posix.resolve(step.destination);
  const parents: LayerEntry[] = [];
  const mtime = new Date();
  for (
    let folder = isFolder ? destination : path.posix.dirname(destination);
    folder !== '/';
    folder = path.posix.dirname(folder)
  )
    parents.unshift({ path: folder, type: 'Directory', mode: 0o755, uid: 0, gid: 0, mtime });
  return { destination, isFolder, parents };
}

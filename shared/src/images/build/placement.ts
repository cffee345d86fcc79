// Where a COPY puts its files, and who owns them, depends on the layers below it: on their links, folders and users.
// The layer that BuildKit made for the same step shows all of that in its first entries.
import path from 'node:path';
import type { Step } from '../dockerfile/stages.ts';
import { readLayer } from '../layers.ts';
import type { Descriptor, ImageConfig } from '../registry/manifest.ts';
import type { Repository } from '../registry/repository.ts';
import type { LayerEntry } from './layer.ts';

export interface Placement {
  /** Without a slash at its end. */
  destination: string;
  /** Whether the destination is a folder to copy into, and not the copy's own name. */
  isFolder: boolean;
  /** The folders from the root down to the files. */
  parents: LayerEntry[];
  /** Absent if the layer holds no copied file. */
  owner?: { uid: number; gid: number };
}

/**
 * For each step, the indexes of its entry in the image's history and of its layer. A WORKDIR gets none. Undefined if
 * the history is not the one that these steps would leave.
 */
export function layersOfSteps(
  steps: Step[],
  { history = [], rootfs }: ImageConfig,
): ({ entry: number; layer?: number } | undefined)[] | undefined {
  let count = 0;
  const entries = history.map(({ created_by: text = '', empty_layer: isEmpty }, entry) => ({
    keyword: /^(COPY|ADD|RUN) .*# buildkit$/s.exec(text)?.[1],
    entry,
    layer: isEmpty ? undefined : count++,
  }));
  const written = entries.filter(({ keyword }) => keyword);
  const found = steps.toReversed().map(({ keyword }) => (keyword === 'WORKDIR' ? undefined : written.pop()));
  found.reverse();
  const isSame = steps.every(({ keyword }, index) => keyword === 'WORKDIR' || found[index]?.keyword === keyword);
  return isSame && count === rootfs.diff_ids.length ? found : undefined;
}

/** Undefined if the layer doesn't lead straight to the step's destination, as when a link lies on the way. */
export async function readPlacement(
  repository: Repository,
  layer: Descriptor,
  step: Step,
): Promise<Placement | undefined> {
  const destination = path.posix.resolve(step.destination);
  const parts = destination.split('/').filter(Boolean);
  const placement: Placement = { destination, isFolder: true, parents: [] };
  let isStraight = true;
  await readLayer(repository, layer, (file, { type, mode, uid = 0, gid = 0, mtime, extended }) => {
    if (file === '/') return undefined;
    const { parents } = placement;
    const isOnTheWay = parents.length < parts.length;
    const expected = `/${parts.slice(0, parents.length + 1).join('/')}`;
    isStraight = isOnTheWay ? file === expected : path.posix.dirname(file) === destination;
    if (isStraight && isOnTheWay && type === 'Directory') {
      parents.push({ path: file, type, mode, uid, gid, mtime });
      // A folder's extended attributes would be lost, and one with the setgid bit hands its group to new files.
      isStraight = !extended?.path === !extended && !(mode! & 0o2000);
      return isStraight ? undefined : 'stop';
    }
    isStraight &&= !isOnTheWay || file === destination;
    Object.assign(placement, { isFolder: file !== destination, owner: { uid, gid } });
    return 'stop';
  });
  const isWhole = !placement.isFolder || placement.parents.length === parts.length;
  return isStraight && isWhole ? placement : undefined;
}

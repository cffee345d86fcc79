import path from 'node:path';
import type { Engine, FileContent, Mount } from '../../config/engine.ts';

export function holds(folder: string, other: string): boolean {
  return !/^\.\.(\/|$)/.test(path.posix.relative(path.posix.resolve('/', folder), path.posix.resolve('/', other)));
}

/**
 * For a mount inside a mounted folder, the kubelet makes folders all the way down. A file can't be mounted on one, and
 * they hide the outer mount's folders of the same names. `volumes` are the paths of the service's volumes.
 */
export function unnest(files: Engine['files'], volumes: string[]): Engine['files'] {
  const mounts = new Map<string, Mount>();
  for (const [target, mount] of Object.entries(files).sort(([a], [b]) => a.length - b.length)) {
    const isBetween = (outer: string): boolean =>
      volumes.some((volume) => holds(outer, volume) && holds(volume, target));
    const [outer, around] = [...mounts].find(([one]) => holds(one, target) && !isBetween(one)) ?? [];
    if (!outer || !around || !('folder' in around)) {
      mounts.set(target, mount);
      continue;
    }
    const inner = path.posix.relative(outer, target);
    take(around.folder, inner);
    for (const [file, content] of Object.entries('folder' in mount ? mount.folder : { '': mount }))
      around.folder[path.posix.join(inner, file)] = content;
  }
  // A Map's loop also visits what is added to it, so a folder is split as deep as is needed.
  for (const [target, mount] of mounts) {
    if (!('folder' in mount)) continue;
    for (const volume of volumes.filter((one) => holds(target, one))) {
      const [first = '', ...deeper] = path.posix.relative(target, volume).split('/');
      const folder = take(mount.folder, first);
      if (deeper.length && Object.keys(folder).length) mounts.set(path.posix.join(target, first), { folder });
    }
    if (!Object.keys(mount.folder).length) mounts.delete(target);
  }
  return Object.fromEntries(mounts);
}

/** Removes what is at or below a path, and returns it by its paths from there. */
function take(folder: Record<string, FileContent>, inner: string): Record<string, FileContent> {
  const taken = Object.entries(folder).filter(([file]) => holds(inner, file));
  for (const [file] of taken) delete folder[file];
  return Object.fromEntries(taken.map(([file, content]) => [path.posix.relative(inner, file), content]));
}

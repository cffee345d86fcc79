import path from 'node:path';
import type { Mount } from '../../config/engine.ts';
import { contains, filesOf } from '../../config/mounts.ts';
import { type BindMount, type BindMounts, isPrivate } from './bind-mounts.ts';
import { mountedFiles } from './mounted-files.ts';
import type { VolumeMount } from './short-syntax.ts';
import { packageFolders } from './source-mounts.ts';
import { addVolume, isDatabaseFolder, showImageFolder, type Storage } from './volumes.ts';

const PLACEHOLDER = /(^|\/)\.(git)?(keep|ignore)$|^readme/i;

/** `others` are all of the service's mounts. */
export async function addBindMount(
  storage: Storage,
  bind: BindMount,
  binds: BindMounts,
  others: VolumeMount[],
): Promise<void> {
  const { translation, mount, source } = bind;
  const { target, read_only: readOnly } = mount;
  const holder = binds.writable.findLast((other) => isSharedWith(other, bind));
  const mayBeCreated = bind.isFolder && mount.bind?.create_host_path && !readOnly;
  if (!bind.exists && !mayBeCreated && !(holder && (bind.isFolder || holder.source !== source))) {
    return translation.refuse(
      'volumes',
      `mounts ${source}, which is not in the repository. Commit it, or remove the mount`,
    );
  }

  if (holder) await addRepositoryVolume(storage, holder, binds, { source, target, readOnly });
  else if (bind.isRedundant)
    translation.note(`the mount of ${source} is left out: the image holds those files at ${target}.`);
  else await addCopy(storage, bind);

  const isTaken = (at: string): boolean =>
    others.some((other) => other !== mount && contains(target, other.target) && contains(other.target, at));
  for (const inner of binds.writable.filter((other) => isSharedInside(bind, other))) {
    const at = path.posix.join(target, path.posix.relative(source, inner.source));
    if (!isTaken(at)) await addRepositoryVolume(storage, inner, binds, { source: inner.source, target: at, readOnly });
  }
  if (holder ?? !bind.isRedundant) {
    for (const folder of await packageFolders(translation, source, target))
      if (!isTaken(folder)) showImageFolder(storage, folder, translation);
  }
}

/** Whether `bind` shows what is written to the volume for `holder`, which is the same path or one above it. */
function isSharedWith(holder: BindMount, bind: BindMount): boolean {
  if (holder.source === bind.source) return true;
  if (!contains(holder.source, bind.source)) return false;
  return !holder.isSourceCode || !(bind.isRedundant || isPrivate(bind));
}

/** Whether the volume for `inner` appears in `outer`, as the folder would on the developer's machine. */
function isSharedInside(outer: BindMount, inner: BindMount): boolean {
  if (!inner.isFolder || outer.source === inner.source || !contains(outer.source, inner.source)) return false;
  return !outer.isSourceCode || !(isPrivate(inner) || (outer.isRedundant && inner.isSourceCode));
}

/** A folder's volume is named for its path alone, so that no other mount and no committed file can change it. */
async function addRepositoryVolume(
  storage: Storage,
  holder: BindMount,
  { writable }: BindMounts,
  { source, target, readOnly }: { source: string; target: string; readOnly?: boolean },
): Promise<void> {
  const subPath = holder.isFolder ? path.posix.relative(holder.source, source) || undefined : 'file';
  const volume = addVolume(storage, `./${holder.source}`, { type: 'persistent' }, { path: target, subPath, readOnly });
  if (storage.seeds.some((seed) => seed.volume === volume)) return;

  const inner = writable.filter((other) => isSharedInside(holder, other)).map((other) => other.source);
  const content = await mountedFiles(storage, holder, inner);
  // A database refuses a data folder that isn't empty, and not every database is known by its image's name.
  const isDatabase = isDatabaseFolder(holder.translation, holder.mount.target);
  const isOnlyMarked = Object.keys(filesOf(content.files)).every((file) => /^\.(git)?(keep|ignore)$/.test(file));
  const files = isDatabase || isOnlyMarked ? withoutPlaceholders(content.files) : content.files;
  const outer = writable.findLast((other) => isSharedInside(other, holder));
  const movedFrom = outer && {
    volume: addVolume(storage, `./${outer.source}`, { type: 'persistent' }),
    subPath: path.posix.relative(outer.source, holder.source),
  };
  if (!isDatabase || outer || content.layer || !isEmpty(files))
    storage.seeds.push({ volume, ...content, files, movedFrom });
}

/** Files that hold no data. A service that may write to them gets a copy that lasts as long as its pod. */
async function addCopy(storage: Storage, bind: BindMount): Promise<void> {
  const { target, read_only: readOnly } = bind.mount;
  const { files, layer } = await mountedFiles(storage, bind);
  if (readOnly && !layer && !isEmpty(files)) {
    storage.files[target] = files;
    return;
  }
  const subPath = bind.isFolder ? 'data' : 'data/file';
  const volume = addVolume(storage, `copy:${target}`, { type: 'temporary' }, { path: target, subPath, readOnly });
  storage.seeds.push({ volume, files, layer });
}

function withoutPlaceholders(mount: Mount): Mount {
  if (!('folder' in mount)) return mount;
  return { folder: Object.fromEntries(Object.entries(mount.folder).filter(([file]) => !PLACEHOLDER.test(file))) };
}

function isEmpty(mount: Mount): boolean {
  return !Object.keys(filesOf(mount)).length;
}

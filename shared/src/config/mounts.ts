import path from 'node:path';
import type { SourcePosition } from '../model/errors.ts';
import { type Checkout, type Entry, TooLargeError } from './checkout.ts';
import type { FileContent, Mount } from './engine.ts';

/** A mount travels in ConfigMaps, which the cluster keeps in its own database. */
const MAX_MOUNT_BYTES = 6_000_000;

/** A repository's file or folder, byte for byte and with its run bits. */
export async function readMount(checkout: Checkout, source: string, from?: SourcePosition): Promise<Mount> {
  const entry = await checkout.entry(source, from);
  const files = entry.isFolder ? await checkout.walk(source, from) : [entry];
  if (files.reduce((total, { size }) => total + size, 0) > MAX_MOUNT_BYTES) {
    throw new TooLargeError({
      ...from,
      message: `${source} is larger than the 6 MB that a mount can hold. Build it into the image.`,
    });
  }
  const read = async ({ file, executable }: Entry): Promise<FileContent> => ({
    content: await checkout.bytes(file, from),
    executable,
  });
  if (!entry.isFolder) return read(entry);
  const contents = await Promise.all(
    files.map(async (file) => [path.posix.relative(entry.file, file.file), await read(file)] as const),
  );
  return { folder: Object.fromEntries(contents) };
}

/** A mount's files by their paths in it. A single file is named `file`. */
export function filesOf(mount: Mount): Record<string, FileContent> {
  return 'folder' in mount ? mount.folder : { file: mount };
}

/** Whether `other` is `folder` or lies below it. Both are paths of the checkout, or both of a container. */
export function contains(folder: string, other: string): boolean {
  return !/^\.\.(\/|$)/.test(path.posix.relative(path.posix.resolve('/', folder), path.posix.resolve('/', other)));
}

import path from 'node:path';
import { InputError, type SourcePosition } from '../model/errors.ts';
import type { Checkout, Entry } from './checkout.ts';
import type { FileContent, Mount } from './engine.ts';

/** A ConfigMap holds 1 MiB, and a mount is one ConfigMap. */
export const MAX_MOUNT_BYTES = 1_000_000;

/** A repository's file or folder, byte for byte and with its run bits. */
export async function readMount(checkout: Checkout, source: string, from?: SourcePosition): Promise<Mount> {
  const entry = await checkout.entry(source, from);
  const files = entry.isFolder ? await checkout.walk(source, from) : [entry];
  if (files.reduce((total, { size }) => total + size, 0) > MAX_MOUNT_BYTES) {
    throw new InputError({
      ...from,
      message: `${source} is larger than the 1 MB that a mount can hold. Build it into the image.`,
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

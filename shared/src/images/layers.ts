import path from 'node:path';
import { Parser, type ReadEntry } from 'tar';
import { messageOf } from '../model/errors.ts';
import { RegistryError } from './registry/errors.ts';
import type { Descriptor } from './registry/manifest.ts';
import type { Repository } from './registry/repository.ts';

/**
 * Streams a layer, and calls `visit` with each entry and its absolute path. Nothing is written to disk. The download
 * ends as soon as `visit` returns `stop`.
 */
export async function readLayer(
  repository: Repository,
  layer: Descriptor,
  visit: (file: string, entry: ReadEntry) => Promise<'stop' | void> | 'stop' | void,
): Promise<void> {
  const response = await repository.blob(layer.digest);
  await new Promise<void>((resolve, reject) => {
    const fail = (error: unknown): void => reject(new RegistryError(`A layer can't be read: ${messageOf(error)}.`));
    const parser = new Parser({ strict: true });
    let isStopped = false;
    const onEntry = async (entry: ReadEntry): Promise<void> => {
      if (isStopped) return;
      isStopped = (await visit(path.posix.resolve('/', entry.path), entry)) === 'stop';
      if (isStopped) resolve();
      else entry.resume();
    };
    parser.on('entry', (entry: ReadEntry) => void onEntry(entry).catch(fail));
    // The parser takes an archive without entries for a bad one, but an empty layer is valid.
    parser.on('error', (error: { tarCode?: string }) =>
      error.tarCode === 'TAR_BAD_ARCHIVE' && layer.size <= 1024 ? resolve() : fail(error),
    );
    parser.on('end', resolve);
    response.on('error', fail).pipe(parser as unknown as NodeJS.WritableStream);
  }).finally(() => {
    if (!response.complete) response.destroy();
    else response.unpipe().resume();
  });
}

/** Small text files of an image, by absolute path. Layers are read from the top until all have been found. */
export async function readImageFiles(
  repository: Repository,
  layers: Descriptor[],
  files: string[],
): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  for (const layer of layers.toReversed()) {
    if (found.size === files.length) break;
    await readLayer(repository, layer, async (file, entry) => {
      if (files.includes(file) && !found.has(file) && entry.size < 2 ** 20)
        found.set(file, (await entry.concat()).toString());
      return found.size === files.length ? 'stop' : undefined;
    });
  }
  return found;
}

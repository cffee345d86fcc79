import { createHash } from 'node:crypto';
import { closeSync, openSync, readlinkSync, readSync, type Stats } from 'node:fs';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { BuildContext } from './context.ts';

/** Synchronous reads are several times as fast for small files. A server's other work gets a turn this often. */
const TURN_MILLISECONDS = 20;

/** What a build sees of one path in its context. */
export interface ContextFile {
  /** Relative to the context. */
  path: string;
  type: 'file' | 'folder' | 'link' | 'special';
  mode: number;
  /** A hash of a file's bytes, or a link's target. */
  content: string;
  size: number;
  modified: number;
  isHardLinked: boolean;
}

/** Lists and hashes the files of build contexts. It reads a file only once, unless the file changes. */
export class FileHasher {
  readonly #known = new Map<string, { changed: number; file: ContextFile }>();
  readonly #buffer = Buffer.allocUnsafe(256 * 1024);
  #turnEnds = 0;

  /** A path of the context and all that lies below it, each folder before its contents. */
  async list(context: BuildContext, start: string): Promise<ContextFile[]> {
    const files: ContextFile[] = [];
    for (const [file, stats] of context.walk(start)) {
      const key = `${context.root}\0${file}`;
      let known = this.#known.get(key);
      if (known?.changed !== stats.ctimeMs || known.file.size !== stats.size) {
        known = { changed: stats.ctimeMs, file: this.#describe(context, file, stats) };
        this.#known.set(key, known);
      }
      files.push(known.file);
      if (performance.now() < this.#turnEnds) continue;
      await nextTurn();
      this.#turnEnds = performance.now() + TURN_MILLISECONDS;
    }
    return files;
  }

  #describe({ root }: BuildContext, file: string, stats: Stats): ContextFile {
    const absolute = `${root}${path.sep}${file}`;
    const type = typeOf(stats);
    let content = '';
    if (type === 'file') content = this.#hash(absolute, stats.size);
    if (type === 'link') content = readlinkSync(absolute);
    // The context's own folder is not sent to the builder, and a link has no mode of its own.
    const mode = file === '.' || type === 'link' ? 0o777 : stats.mode & 0o7777;
    const isHardLinked = type === 'file' && stats.nlink > 1;
    return { path: file, type, mode, content, size: stats.size, modified: stats.mtimeMs, isHardLinked };
  }

  #hash(absolute: string, size: number): string {
    const hash = createHash('sha256');
    const descriptor = openSync(absolute, 'r');
    try {
      for (let left = size, count = 1; left > 0 && count > 0; left -= count) {
        count = readSync(descriptor, this.#buffer);
        hash.update(this.#buffer.subarray(0, count));
      }
    } finally {
      closeSync(descriptor);
    }
    return hash.digest('base64url');
  }
}

function typeOf(stats: Stats): ContextFile['type'] {
  if (stats.isFile()) return 'file';
  if (stats.isDirectory()) return 'folder';
  return stats.isSymbolicLink() ? 'link' : 'special';
}

/** Equal for two files that give the same result in an image. Times and owners don't count. */
export function signatureOf({ type, mode, content }: ContextFile): string {
  return `${type} ${mode.toString(8)} ${content}`;
}

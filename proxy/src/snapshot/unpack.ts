import {
  chmodSync,
  closeSync,
  lchownSync,
  lutimesSync,
  mkdirSync,
  openSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { type Header, pathOf } from './pack.ts';

/** It pauses for each next piece of the archive. */
type Reading<T> = Generator<void, T, Buffer>;

/** Writes an archive's files into an empty folder, with their owners, modes and times, as its pieces arrive. */
export function unpack(root: string): { write: (chunk: Buffer) => void; end: () => void } {
  const reading = writeEntries(new Reader(), root);
  reading.next();
  let isWhole = false;
  return {
    write: (chunk) => void (isWhole ||= reading.next(chunk).value === true),
    end() {
      if (!isWhole) throw new Error('The snapshot ended early.');
    },
  };
}

function* writeEntries(reader: Reader, root: string): Reading<true> {
  const folders: Header[] = [];
  for (let header; (header = yield* reader.header());) {
    const path = pathOf(root, header.name);
    if (header.type === 'folder') {
      mkdirSync(path, { recursive: true });
      folders.push(header);
      continue;
    }
    if (header.type === 'link') symlinkSync(Buffer.from(header.target!, 'latin1'), path);
    else {
      const file = openSync(path, 'wx');
      yield* reader.take(header.size, (part) => writeFileSync(file, part));
      closeSync(file);
    }
    setAttributes(path, header);
  }
  // A folder's mode may forbid writing, and each new file changes its time.
  for (const header of folders.reverse()) setAttributes(pathOf(root, header.name), header);
  return true;
}

function setAttributes(path: Buffer, { type, uid, gid, mode, mtimeMs }: Header): void {
  // Where the cluster assigns users, or the storage maps them, files belong to whoever writes them.
  unlessForbidden(() => lchownSync(path, uid, gid));
  if (type !== 'link') unlessForbidden(() => chmodSync(path, mode));
  unlessForbidden(() => lutimesSync(path, mtimeMs / 1000, mtimeMs / 1000));
}

function unlessForbidden(change: () => void): void {
  try {
    change();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EPERM') throw error;
  }
}

class Reader {
  #rest: Buffer = Buffer.alloc(0);

  *header(): Reading<Header | null> {
    const length = (yield* this.#bytes(4)).readUInt32BE();
    return JSON.parse((yield* this.#bytes(length)).toString()) as Header | null;
  }

  /** Hands over the next `size` bytes in the pieces in which they arrive. */
  *take(size: number, use: (part: Buffer) => void): Reading<void> {
    for (let left = size; left > 0;) {
      if (!this.#rest.length) this.#rest = yield;
      const part = this.#rest.subarray(0, left);
      [this.#rest, left] = [this.#rest.subarray(part.length), left - part.length];
      use(part);
    }
  }

  *#bytes(size: number): Reading<Buffer> {
    const parts: Buffer[] = [];
    yield* this.take(size, (part) => parts.push(Buffer.from(part)));
    return Buffer.concat(parts);
  }
}

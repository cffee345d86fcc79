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

/** Writes an archive's files into an empty folder, with their owners, modes and times. */
export async function unpack(archive: AsyncIterable<Buffer>, root: string): Promise<void> {
  const reader = new Reader(archive);
  const folders: Header[] = [];
  for (let header; (header = await reader.header());) {
    const path = pathOf(root, header.name);
    if (header.type === 'folder') {
      mkdirSync(path, { recursive: true });
      folders.push(header);
      continue;
    }
    if (header.type === 'link') symlinkSync(Buffer.from(header.target!, 'latin1'), path);
    else {
      const file = openSync(path, 'wx');
      await reader.take(header.size, (part) => writeFileSync(file, part));
      closeSync(file);
    }
    setAttributes(path, header);
  }
  // A folder's mode may forbid writing, and each new file changes its time.
  for (const header of folders.reverse()) setAttributes(pathOf(root, header.name), header);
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
  readonly #chunks: AsyncIterator<Buffer>;
  #rest: Buffer = Buffer.alloc(0);

  constructor(chunks: AsyncIterable<Buffer>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  async header(): Promise<Header | null> {
    const length = (await this.#bytes(4)).readUInt32BE();
    return JSON.parse((await this.#bytes(length)).toString()) as Header | null;
  }

  /** Hands over the next `size` bytes in the pieces in which they arrive. */
  async take(size: number, use: (part: Buffer) => void): Promise<void> {
    for (let left = size; left > 0;) {
      if (!this.#rest.length) {
        const next = await this.#chunks.next();
        if (next.done) throw new Error('The snapshot ended early.');
        this.#rest = next.value;
      }
      const part = this.#rest.subarray(0, left);
      [this.#rest, left] = [this.#rest.subarray(part.length), left - part.length];
      use(part);
    }
  }

  async #bytes(size: number): Promise<Buffer> {
    const parts: Buffer[] = [];
    await this.take(size, (part) => parts.push(part));
    return Buffer.concat(parts);
  }
}

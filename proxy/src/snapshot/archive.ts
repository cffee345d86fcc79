import { EventEmitter, once } from 'node:events';
import { closeSync, openSync, readSync, writeFileSync } from 'node:fs';
import { CHUNK } from './pack.ts';

/** A file that is written once. Readers follow it while it grows, so a slow one doesn't keep the base stopped. */
export class Archive {
  readonly #path: string;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #isGrowing = true;

  constructor(path: string) {
    this.#path = path;
  }

  async write(chunks: AsyncIterable<Buffer>): Promise<void> {
    const file = openSync(this.#path, 'w');
    try {
      for await (const chunk of chunks) {
        writeFileSync(file, chunk);
        this.#changes.emit('change');
      }
    } finally {
      closeSync(file);
      this.#isGrowing = false;
      this.#changes.emit('change');
    }
  }

  /** Each piece overwrites the last. */
  async *read(): AsyncGenerator<Buffer> {
    const [file, buffer] = [openSync(this.#path, 'r'), Buffer.allocUnsafe(CHUNK)];
    try {
      for (let size; (size = readSync(file, buffer)) || this.#isGrowing;) {
        if (size) yield buffer.subarray(0, size);
        else await once(this.#changes, 'change');
      }
    } finally {
      closeSync(file);
    }
  }
}

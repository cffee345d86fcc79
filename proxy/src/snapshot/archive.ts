import { EventEmitter, once } from 'node:events';
import { closeSync, openSync, readSync, writeFileSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { CHUNK } from './pack.ts';

/** A file that is written once. Readers follow it while it grows, so a slow one doesn't keep the base stopped. */
export class Archive {
  readonly #path: string;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #isGrowing = true;

  constructor(path: string) {
    this.#path = path;
  }

  async write(source: Readable): Promise<void> {
    const file = openSync(this.#path, 'w');
    let unread = 0;
    const append = (chunk: Buffer): void => {
      try {
        writeFileSync(file, chunk);
      } catch (error) {
        source.destroy(error as Error);
      }
      // A reader that woke for each small piece would cost more than the copying does.
      if ((unread += chunk.length) < CHUNK) return;
      unread = 0;
      this.#changes.emit('change');
    };
    try {
      await finished(source.on('data', append).resume(), { writable: false });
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

import { Readable } from 'node:stream';
import type { Message } from '../message.ts';

/** How often the gate looks at every preview's use. */
export const TICK_MS = 1_000;
const MAX_NOTE_INTERVAL_MS = 60_000;

/**
 * When a preview was last used. The Namespace gets a note of that now and then, and a note stands for the interval that
 * follows it too. So a gate that takes over from a killed one puts no preview to sleep early. Times are in milliseconds.
 */
export class Use {
  sleepAfter = Infinity;
  /** The time in the Namespace's note. */
  notedAt = 0;
  #open = 0;
  #endedAt = 0;
  #clockStart = 0;

  /** A request is use until its reply has ended, so a WebSocket or a stream is for as long as it is open. */
  async during(replying: Promise<Message>): Promise<Message> {
    this.#open++;
    let reply: Message | undefined;
    try {
      return (reply = await replying);
    } finally {
      if (reply?.body instanceof Readable && !reply.body.closed) reply.body.once('close', this.#end);
      else this.#end();
    }
  }

  readonly #end = (): void => {
    this.#open--;
    this.#endedAt = Date.now();
  };

  /** The idle time counts from here at the earliest, although this is no use. */
  restartClock(time: number): void {
    this.#clockStart = Math.max(this.#clockStart, time);
  }

  get lastAt(): number {
    return this.#open ? Date.now() : this.#endedAt;
  }

  get isNoteDue(): boolean {
    return this.lastAt > this.notedAt + this.#noteInterval;
  }

  get isIdle(): boolean {
    const latest = Math.max(this.lastAt, this.notedAt + this.#noteInterval + TICK_MS, this.#clockStart);
    return Date.now() > latest + this.sleepAfter;
  }

  get #noteInterval(): number {
    return Math.min(this.sleepAfter / 10, MAX_NOTE_INTERVAL_MS);
  }
}

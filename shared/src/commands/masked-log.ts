import { Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import type { Masker } from '../model/masker.ts';

/** Takes whole lines of masked text. */
export type WriteLog = (lines: string) => Promise<void>;

/** A stream that masks what it is given. It holds back an unfinished line, which may end in half of a secret. */
export function maskedLog(write: WriteLog, { mask }: Masker): Writable {
  const decoder = new StringDecoder();
  let unfinished = '';
  const pass = (text: string, done: (error?: Error) => void): void =>
    text ? void write(mask(text.replace(/\r(?!\n|$)/g, '\n'))).then(() => done(), done) : done();
  const log = new Writable({
    write(chunk: Buffer, _encoding, done) {
      const text = decoder.write(chunk);
      const end = text.lastIndexOf('\n') + 1;
      const lines = end ? unfinished + text.slice(0, end) : '';
      unfinished = (end ? '' : unfinished) + text.slice(end);
      pass(lines, done);
    },
    final: (done) => pass(unfinished + decoder.end(), done),
  });
  // The writer hears of an error through its callback.
  return log.on('error', () => {});
}

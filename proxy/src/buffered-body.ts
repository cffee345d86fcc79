import type { Readable } from 'node:stream';

/**
 * Gives an HTTP/2 body that came together with its headers, as a unary call's mostly does, so that it needs no pipe.
 * Otherwise it gives undefined within one turn of the event loop, and the stream is as it was.
 */
export function takeBufferedBody(stream: Readable, then: (whole: Buffer | undefined) => void): void {
  const chunks: Buffer[] = [];
  const take = (chunk: Buffer): number => chunks.push(chunk);
  stream.on('data', take);
  setImmediate(() => {
    stream.off('data', take);
    const bytes = chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks);
    if (stream.readableEnded) return then(bytes);
    stream.pause().unshift(bytes);
    then(undefined);
  });
}

import type { Duplex, Readable, Writable } from 'node:stream';

/** Pipes a body. One that breaks off is never passed on as if it were whole. */
export function pipeBody(body: Readable, into: Writable, breakOff: () => void): void {
  if (body.destroyed) return breakOff();
  body.on('close', () => body.readableEnded || breakOff()).pipe(into);
  // A server may answer before it has read all, and the client must still be able to finish sending.
  into.on('close', () => body.resume());
}

/** Passes bytes both ways, until both sides have ended or one breaks. */
export function pipeBothWays(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.on('error', () => to.destroy());
    pipeBody(from, to, () => to.destroy());
  }
}

import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';

/** The tunnel can't pass on a half-close, so a client that has finished sending is served until the pod falls quiet. */
const LINGER = 10_000;

/** Joins a client to its tunnel. Whatever happens to either ends only these two. */
export function relay(socket: Socket, tunnel: Duplex): void {
  if (socket.destroyed) {
    tunnel.destroy();
    return;
  }
  socket.pipe(tunnel, { end: false });
  tunnel.pipe(socket);
  const linger = (): void => void socket.setTimeout(LINGER, () => socket.writableLength || socket.destroy());
  if (socket.readableEnded) linger();
  socket.once('end', linger);
  socket.once('finish', linger);
  socket.once('close', () => tunnel.destroy());
}

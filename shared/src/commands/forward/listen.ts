import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import { InputError, messageOf } from '../../model/errors.ts';

export interface Listener {
  port: number;
  close(): void;
}

/** On both loopback addresses, as `localhost` may mean either. Port 0 is any free one. */
export async function listenOnLoopback(wanted: number, serve: (socket: Socket) => void): Promise<Listener> {
  const sockets = new Set<Socket>();
  const open = async (host: string, port: number): Promise<Server> => {
    const server = createServer({ allowHalfOpen: true, noDelay: true, pauseOnConnect: true }, (socket) => {
      sockets.add(socket);
      // A client may leave at any moment, and the close that follows cleans up.
      serve(socket.on('error', () => {}).once('close', () => sockets.delete(socket)));
    });
    await once(server.listen(port, host), 'listening');
    return server.on('error', () => {});
  };
  const first = await open('127.0.0.1', wanted).catch((error: NodeJS.ErrnoException) => {
    const reason = { EADDRINUSE: 'another program has it', EACCES: 'it takes more privileges' }[error.code ?? ''];
    throw new InputError(`Can't listen on the local port ${wanted}: ${reason ?? messageOf(error)}. Choose another.`);
  });
  const { port } = first.address() as { port: number };
  // Not every machine has IPv6.
  const second = await open('::1', port).catch(() => undefined);
  return {
    port,
    close() {
      first.close();
      second?.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

// A call is one TCP connection. The caller sends a line, `ACTION ARCHIVE TOKEN`, and the server answers with one byte.
// After ACCEPTED the archive follows, from whichever side has it. HTTP would double the processor time of a copy.
import { createHash } from 'node:crypto';
import { createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import type { ServeTask } from '../../../shared/src/model/snapshot.ts';
import { Archive } from './archive.ts';

export const ACCEPTED = '+';
/** The upload of the archive has not begun. */
export const NOT_YET = '?';
const REFUSED = '-';
const MAX_LINE = 1_000;
export const SILENCE = 60_000;

/** Takes each archive once, and hands it to any number of callers. The server closes when it has been idle. */
export function serve({ port, folder, tokens, linger }: ServeTask, host?: string): Server {
  const archives = new Map<string, Archive>();
  let transfers = 0;
  const idle = setTimeout(() => (transfers ? idle.refresh() : server.close()), linger).unref();

  async function transfer(socket: Socket, action: string, name: string): Promise<void> {
    const archive = archives.get(name);
    if (action === 'download' && archive) {
      socket.write(ACCEPTED);
      await send(archive.read(), socket);
    } else if (action === 'upload' && !archive) {
      const created = new Archive(join(folder, String(archives.size)));
      archives.set(name, created);
      socket.write(ACCEPTED);
      await created.write(socket);
      socket.end(ACCEPTED);
    } else socket.end(REFUSED);
  }

  async function answer(socket: Socket): Promise<void> {
    const [action = '', name = '', token = ''] = (await readLine(socket)).split(' ');
    const expected = action === 'upload' ? tokens.upload : tokens.download;
    if (createHash('sha256').update(token).digest('hex') !== expected) return void socket.end(REFUSED).destroySoon();
    // Waiting is no transfer, or a preview whose run was killed would keep the server up for ever.
    if (action === 'download' && !archives.has(name)) return void socket.end(NOT_YET).destroySoon();
    transfers++;
    await transfer(socket, action, name).finally(() => {
      transfers--;
      idle.refresh();
    });
  }

  const server = createServer({ allowHalfOpen: true }, (socket) => {
    socket.on('error', () => {}).setTimeout(SILENCE, () => socket.destroy());
    answer(socket).catch((error: NodeJS.ErrnoException) => {
      // A caller that has left reports that itself.
      if (error.code === 'ENOSPC') console.error(error.message);
      socket.destroy();
    });
  });
  return server.listen(port, host);
}

/** Each chunk has left before the next is asked for, so that they can all use one buffer. */
export async function send(chunks: Iterable<Buffer> | AsyncIterable<Buffer>, socket: Socket): Promise<void> {
  for await (const chunk of chunks)
    await new Promise<void>((resolve, reject) => socket.write(chunk, (error) => (error ? reject(error) : resolve())));
  socket.end();
}

/** A caller sends nothing more until it has the answer. */
async function readLine(socket: Socket): Promise<string> {
  let line = '';
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
    line += String(chunk);
    if (line.includes('\n') || line.length > MAX_LINE) break;
  }
  return line.trim();
}

import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { ServeTask } from '../../../shared/src/model/snapshot.ts';

const BUFFER = { highWaterMark: 1 << 20 };

/** Each archive is written once, and can be read only when it is whole. The server closes when it has been idle. */
export function serve({ port, folder, tokens, linger }: ServeTask, host?: string): Server {
  const archives = new Map<string, { file: string; isWhole: boolean }>();
  let transfers = 0;
  const idle = setTimeout(() => (transfers ? idle.refresh() : server.close().closeAllConnections()), linger).unref();

  async function transfer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const name = request.url!;
    const archive = archives.get(name);
    if (request.method === 'GET') {
      if (archive?.isWhole) await pipeline(createReadStream(archive.file, BUFFER), response);
      else response.writeHead(404).end();
    } else if (archive) response.writeHead(409).end();
    else {
      const created = { file: join(folder, String(archives.size)), isWhole: false };
      archives.set(name, created);
      await pipeline(request, createWriteStream(created.file, BUFFER));
      created.isWhole = true;
      response.end();
    }
  }

  const server = createServer({ requestTimeout: 0 }, (request, response) => {
    const token = request.headers.authorization?.replace('Bearer ', '') ?? '';
    const expected = { GET: tokens.download, PUT: tokens.upload }[request.method!];
    if (createHash('sha256').update(token).digest('hex') !== expected)
      return void response.writeHead(403, { connection: 'close' }).end();
    transfers++;
    transfer(request, response)
      .catch((error: NodeJS.ErrnoException) => {
        // A caller that has left reports that itself.
        if (error.syscall) console.error(error.message);
        response.destroy();
      })
      .finally(() => {
        transfers--;
        idle.refresh();
      });
  });
  return server.listen(port, host);
}

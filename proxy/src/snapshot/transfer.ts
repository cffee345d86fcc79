import { once } from 'node:events';
import { statSync } from 'node:fs';
import { type ClientRequest, type IncomingMessage, request } from 'node:http';
import { pipeline } from 'node:stream/promises';
import pRetry from 'p-retry';
import type { PostgresOwners, TransferTask } from '../../../shared/src/model/snapshot.ts';
import { pack } from './pack.ts';
import { isPostgresFolder, spareLogFiles } from './postgres.ts';
import { unpack } from './unpack.ts';

const CONNECT_WITHIN = 1_000;
const SILENCE = 60_000;

export async function upload(task: TransferTask): Promise<PostgresOwners> {
  const owners: PostgresOwners = {};
  for (const [root, name] of Object.entries(task.volumes)) {
    const archive = pack(root, (folder) => {
      if (!isPostgresFolder(folder)) return [];
      const { uid, gid } = statSync(folder);
      owners[name] = { uid, gid };
      return spareLogFiles(folder);
    });
    const call = await connect(task, 'PUT', name);
    const [response] = await Promise.all([responseTo(call), pipeline(archive, call)]);
    response.resume();
  }
  return owners;
}

export async function download(task: TransferTask): Promise<void> {
  for (const [root, name] of Object.entries(task.volumes)) {
    const response = await responseTo((await connect(task, 'GET', name)).end());
    await unpack(response, root);
    response.destroy();
  }
}

/** A network policy admits a new pod only after a moment. */
function connect({ server, token }: TransferTask, method: string, name: string): Promise<ClientRequest> {
  const attempt = async (): Promise<ClientRequest> => {
    const headers = { authorization: `Bearer ${token}` };
    const call = request(`${server}/${name}`, { method, headers, agent: false }).on('error', () => {});
    try {
      const [socket] = await once(call, 'socket');
      await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_WITHIN) });
    } catch (cause) {
      call.destroy();
      throw new Error(`The snapshot at ${server} can't be reached.`, { cause });
    }
    return call.setTimeout(SILENCE, () => call.destroy(new Error('The snapshot stopped answering.')));
  };
  return pRetry(attempt, { retries: Infinity, maxRetryTime: 30_000, minTimeout: 200, factor: 1 });
}

async function responseTo(call: ClientRequest): Promise<IncomingMessage> {
  const [response] = (await once(call, 'response')) as [IncomingMessage];
  if (response.statusCode !== 200) throw new Error(`The snapshot's server answered ${response.statusCode}.`);
  return response;
}

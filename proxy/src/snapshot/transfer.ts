import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import type { TransferTask } from '../../../shared/src/model/snapshot.ts';
import { CHUNK, pack } from './pack.ts';
import { isPostgresFolder, spareLogFiles } from './postgres.ts';
import { ACCEPTED, NOT_YET, send, SILENCE } from './serve.ts';
import { unpack } from './unpack.ts';

const CONNECT_WITHIN = 1_000;
const ASK_AGAIN_AFTER = 50;

export async function upload(task: TransferTask): Promise<void> {
  for (const [root, name] of Object.entries(task.volumes)) {
    const archive = pack(root, (folder) => (isPostgresFolder(folder) ? spareLogFiles(folder) : []));
    let receipt = '';
    const { socket, closed } = await call(task, 'upload', name, (chunk) => (receipt += chunk.toString()));
    await Promise.all([send(archive, socket), closed]);
    if (receipt !== ACCEPTED)
      throw new Error(`The snapshot's server did not store ${name}. Its node's disk may be full.`);
  }
}

export async function download(task: TransferTask): Promise<void> {
  for (const [root, name] of Object.entries(task.volumes)) {
    const writer = unpack(root);
    const { closed } = await call(task, 'download', name, writer.write);
    await closed;
    writer.end();
  }
}

interface Call {
  socket: Socket;
  closed: Promise<unknown>;
}

/** Resolves once the server has accepted the call. `onData` gets what follows, in a buffer that is used again. */
async function call(
  task: TransferTask,
  action: TransferTask['action'],
  name: string,
  onData: (chunk: Buffer) => unknown,
): Promise<Call> {
  for (;;) {
    const { answer, ...opened } = await ask(task.server, `${action} ${name} ${task.token}`, onData);
    if (answer === ACCEPTED) return opened;
    if (answer !== NOT_YET) throw new Error(`The snapshot's server refused the ${action} of ${name}.`);
    await Promise.all([opened.closed, sleep(ASK_AGAIN_AFTER)]);
  }
}

async function ask(
  server: TransferTask['server'],
  line: string,
  onData: (chunk: Buffer) => unknown,
): Promise<Call & { answer: unknown }> {
  const buffer = Buffer.allocUnsafe(CHUNK);
  let isAnswered = false;
  const onRead = (size: number): boolean => {
    if (!isAnswered) socket.emit('answer', buffer.toString('latin1', 0, 1));
    try {
      onData(buffer.subarray(isAnswered ? 0 : 1, size));
    } catch (error) {
      socket.destroy(error as Error);
    }
    return (isAnswered = true);
  };
  const open = async (): Promise<Socket> => {
    const opening = connect({ ...server, onread: { buffer, callback: onRead } });
    try {
      await once(opening, 'connect', { signal: AbortSignal.timeout(CONNECT_WITHIN) });
      return opening;
    } catch (cause) {
      opening.destroy();
      throw new Error(`The snapshot at ${server.host} can't be reached.`, { cause });
    }
  };
  // A network policy admits a new pod only after a moment.
  const socket: Socket = await pRetry(open, { retries: Infinity, maxRetryTime: 30_000, minTimeout: 200, factor: 1 });
  socket.setTimeout(SILENCE, () => socket.destroy(new Error('The snapshot stopped answering.')));
  const closed = once(socket, 'close');
  socket.write(`${line}\n`);
  const [answer] = await Promise.race([once(socket, 'answer'), closed]);
  return { socket, closed, answer };
}

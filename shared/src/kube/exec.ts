import { on } from 'node:events';
import type { V1Status } from '@kubernetes/client-node';
import { SlipwayError } from '../model/errors.ts';
import type { KubeClient } from './client.ts';
import type { Pod } from './pods.ts';
import { podSocket } from './pod-socket.ts';

export const CHANNEL = { stdin: 0, stdout: 1, stderr: 2, status: 3, resize: 4, close: 255 };
const MAX_OUTPUT_BYTES = 8 * 1024 * 1024;

export interface ExecResult {
  exitCode: number;
  stdout: string;
}

/** Runs a short command, by default in a pod's first container. It rejects if the command can't be started, or is cut off. */
export async function execInPod(
  client: KubeClient,
  { metadata, spec }: Pod,
  command: string[],
  container = spec!.containers[0]!.name,
): Promise<ExecResult> {
  const query = new URLSearchParams({ container, stdout: 'true' });
  for (const word of command) query.append('command', word);
  const socket = await podSocket(client, { namespace: metadata.namespace, name: metadata.name }, `exec?${query}`);
  const chunks: Buffer[] = [];
  let length = 0;
  try {
    for await (const [data] of on(socket, 'message', { signal: client.signal, close: ['close'] })) {
      const [channel, payload] = [(data as Buffer)[0], (data as Buffer).subarray(1)];
      if (channel === CHANNEL.status && payload.length) {
        return { exitCode: exitCodeOf(JSON.parse(payload.toString())), stdout: Buffer.concat(chunks).toString() };
      }
      if (channel === CHANNEL.stdout) chunks.push(payload);
      if ((length += payload.length) > MAX_OUTPUT_BYTES) break;
    }
    throw new SlipwayError(`${command[0]} was cut off in the pod ${metadata.name}.`);
  } finally {
    // Ending a socket that is still opening raises an error.
    socket.on('error', () => {}).terminate();
  }
}

export function exitCodeOf({ status, details, message }: V1Status): number {
  if (status === 'Success') return 0;
  const code = details?.causes?.find(({ reason }) => reason === 'ExitCode');
  if (!code) throw new SlipwayError(message ?? 'The command did not start.');
  return Number(code.message);
}

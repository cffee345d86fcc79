import { on, once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import type { WriteStream } from 'node:tty';
import { promisify } from 'node:util';
import type WebSocket from 'ws';
import { messageOf, SlipwayError } from '../model/errors.ts';
import type { KubeClient } from './client.ts';
import { CHANNEL, exitCodeOf } from './exec.ts';
import { PING_INTERVAL, podSocket } from './pod-socket.ts';
import type { Pod } from './pods.ts';
import { withInputDiscarded } from './unread-input.ts';

/** The first version that can tell a command that its input has ended. */
const PROTOCOL = 'v5.channel.k8s.io';
const MAX_WAITING_MESSAGES = 32;

export interface Stdio {
  stdin: Readable;
  /** Whether it may bring more than a pipe holds, as a file or another program can. */
  mayHaveLongInput?: boolean;
  stdout: Writable;
  stderr: Writable;
  /** With one, the command gets a terminal of this size, and all of its output goes to `stdout`. */
  terminal?: WriteStream;
  /** Called once the streams are connected. */
  onStart?(): void;
}

/** Runs a command in a container with its streams connected to these, byte for byte. Returns its exit code. */
export async function execWithStdio(
  client: KubeClient,
  pod: Pod,
  container: string,
  command: string[],
  { stdin, mayHaveLongInput, stdout, stderr, terminal, onStart }: Stdio,
): Promise<number> {
  const wrapped = mayHaveLongInput && !terminal ? await withInputDiscarded(client, pod, container, command) : undefined;
  const query = new URLSearchParams({ container, stdin: 'true', stdout: 'true' });
  query.set(terminal ? 'tty' : 'stderr', 'true');
  for (const word of wrapped?.command ?? command) query.append('command', word);
  const socket = await connect(client, pod, `exec?${query}`);
  let socketError: unknown;
  socket.on('error', (error) => (socketError = error));
  const lost = (): SlipwayError =>
    new SlipwayError(`The connection to the pod ${pod.metadata.name} was lost before ${command[0]} ended.`);
  const resize = (): void =>
    void send(socket, CHANNEL.resize, JSON.stringify({ Width: terminal!.columns, Height: terminal!.rows }));
  try {
    // Listening starts before the socket opens, as the first output can arrive together with the handshake.
    const messages = on(socket, 'message', {
      signal: client.signal,
      close: ['close'],
      highWaterMark: MAX_WAITING_MESSAGES,
    });
    await opening(client, pod, socket);
    onStart?.();
    if (terminal) resize();
    terminal?.on('resize', resize);
    const endInput = sendInput(socket, stdin);
    for await (const [data] of messages) {
      const [channel, payload] = [(data as Buffer)[0], (data as Buffer).subarray(1)];
      if (!payload.length) continue;
      if (channel === CHANNEL.status) return exitCodeOf(JSON.parse(payload.toString()));
      const output = channel === CHANNEL.stderr ? stderr : stdout;
      const bytes = (channel === CHANNEL.stderr && wrapped?.marker.strip(payload)) || payload;
      if (wrapped?.marker.isSeen) endInput();
      await promisify<Buffer, void>(output.write).call(output, bytes);
    }
    throw lost();
  } catch (error) {
    // A caller takes EPIPE for a sign that its own reader has left.
    throw error === socketError ? lost() : error;
  } finally {
    terminal?.off('resize', resize);
    socket.terminate();
  }
}

/** Holds a container's standard input open until the returned function is called, or this process dies. */
export async function holdStdin(client: KubeClient, pod: Pod, container: string): Promise<() => void> {
  const query = new URLSearchParams({ container, stdin: 'true', stdout: 'true' });
  const socket = await connect(client, pod, `attach?${query}`);
  await opening(client, pod, socket);
  return () => socket.terminate();
}

async function connect(client: KubeClient, { metadata }: Pod, subresource: string): Promise<WebSocket> {
  const socket = await podSocket(client, { namespace: metadata.namespace, name: metadata.name }, subresource, PROTOCOL);
  const ping = setInterval(() => socket.readyState === socket.OPEN && socket.ping(), PING_INTERVAL).unref();
  // An error is always followed by the close.
  return socket.on('error', () => {}).on('close', () => clearInterval(ping));
}

async function opening(client: KubeClient, { metadata }: Pod, socket: WebSocket): Promise<void> {
  try {
    await once(socket, 'open', { signal: client.signal });
  } catch (cause) {
    socket.terminate();
    client.signal?.throwIfAborted();
    throw new SlipwayError(`The cluster did not connect to the pod ${metadata.name}: ${messageOf(cause)}`, { cause });
  }
}

/** Passes the input on until its end, or until the returned function is called. */
function sendInput(socket: WebSocket, stdin: Readable): () => void {
  let isEnded = false;
  const end = (): void => {
    if (!isEnded) void send(socket, CHANNEL.close, Buffer.of(CHANNEL.stdin));
    isEnded = true;
  };
  const passOn = async (): Promise<void> => {
    for await (const chunk of stdin) {
      if (isEnded || socket.readyState !== socket.OPEN) return;
      await send(socket, CHANNEL.stdin, chunk as Buffer);
    }
    end();
  };
  // Input that could not be read whole must not be reported as a success.
  passOn().catch(() => socket.terminate());
  return end;
}

/** A command may end without reading its input, so a failure to send is no error. */
function send(socket: WebSocket, channel: number, payload: Buffer | string): Promise<void> {
  return new Promise((resolve) =>
    socket.send(Buffer.concat([Buffer.of(channel), Buffer.from(payload)]), () => resolve()),
  );
}

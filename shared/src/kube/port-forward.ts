import { once } from 'node:events';
import { Duplex } from 'node:stream';
import type WebSocket from 'ws';
import { messageOf, SlipwayError } from '../model/errors.ts';
import type { KubeClient } from './client.ts';
import { PING_INTERVAL, podSocket } from './pod-socket.ts';

export interface PodPort {
  namespace: string;
  name: string;
  port: number;
}

// A message starts with its channel, and each channel with the port's number in two bytes.
const DATA = 0;
const PORT_BYTES = 2;

/**
 * One TCP connection to a pod, through the API server. The client library's own has no back-pressure, and throws
 * outside any handler when one side leaves.
 */
export async function openTunnel(client: KubeClient, { port, ...pod }: PodPort): Promise<Duplex> {
  const socket = await podSocket(client, pod, `portforward?ports=${port}`);
  const tunnel = streamOf(socket);
  try {
    await once(socket, 'open', { signal: client.signal });
  } catch (cause) {
    tunnel.destroy();
    throw new SlipwayError(`The cluster did not forward to the pod ${pod.name}: ${messageOf(cause)}`, { cause });
  }
  return tunnel;
}

function streamOf(socket: WebSocket): Duplex {
  const ping = setInterval(() => socket.readyState === socket.OPEN && socket.ping(), PING_INTERVAL).unref();
  const tunnel = new Duplex({
    read: () => socket.resume(),
    // What is sent after the pod has hung up is lost, but what it said before must still be read.
    write: (chunk: Buffer, _, done) => socket.send(Buffer.concat([Buffer.of(DATA), chunk]), () => done()),
    destroy(error, done) {
      clearInterval(ping);
      socket.terminate();
      done(error);
    },
  });
  const greeted = new Set<number | undefined>();
  socket.on('message', (message: Buffer) => {
    const [channel] = message;
    const payload = message.subarray(greeted.has(channel) ? 1 : 1 + PORT_BYTES);
    greeted.add(channel);
    if (!payload.length) return;
    if (channel !== DATA) tunnel.emit('complaint', payload.toString());
    else if (!tunnel.push(payload)) socket.pause();
  });
  // An error is always followed by the close.
  socket.on('error', () => {});
  socket.on('close', () => tunnel.push(null));
  return tunnel;
}

// containerd never reports the end of a command while it is stuck writing input to it, and a connection that closes
// with input on its way can lose the last output. So a shell runs the command, writes a marker to standard error when
// it has ended, and discards input until the caller, on seeing the marker, ends it.
import { randomBytes } from 'node:crypto';
import type { KubeClient } from './client.ts';
import { execInPod } from './exec.ts';
import type { Pod } from './pods.ts';

/** Bash comes first, as dash drops variables with names such as `discovery.type`. */
const FIND_SHELL = 'command -v cat >/dev/null && command -v "$1" >/dev/null && { command -v bash || command -v sh; }';

/** Undefined if the image lacks a shell. So too if it lacks the program, which the runtime then reports. */
export async function withInputDiscarded(
  client: KubeClient,
  pod: Pod,
  container: string,
  command: string[],
): Promise<{ command: string[]; marker: EndMarker } | undefined> {
  const found = await execInPod(client, pod, ['sh', '-c', FIND_SHELL, 'sh', command[0]!], container).catch(() => {
    client.signal?.throwIfAborted();
  });
  if (found?.exitCode !== 0) return undefined;
  const id = randomBytes(8).toString('hex');
  const script = `(exec "$@"); code=$?; printf '\\001%s' ${id} >&2; cat >/dev/null; exit $code`;
  return { command: [found.stdout.trim(), '-c', script, 'sh', ...command], marker: new EndMarker(`\x01${id}`) };
}

/** Takes the marker out of a stream that arrives in pieces. Only its first byte may be the byte 1. */
export class EndMarker {
  isSeen = false;
  readonly #marker: Buffer;
  #held: Buffer = Buffer.alloc(0);

  constructor(marker: string) {
    this.#marker = Buffer.from(marker);
  }

  strip(piece: Buffer): Buffer {
    if (this.isSeen) return piece;
    const data = Buffer.concat([this.#held, piece]);
    const at = data.indexOf(this.#marker);
    this.isSeen = at >= 0;
    if (this.isSeen) return Buffer.concat([data.subarray(0, at), data.subarray(at + this.#marker.length)]);
    const tail = data.subarray(data.lastIndexOf(1));
    this.#held = tail.equals(this.#marker.subarray(0, tail.length)) ? tail : Buffer.alloc(0);
    return data.subarray(0, data.length - this.#held.length);
  }
}

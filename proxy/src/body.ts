import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliDecompressSync, unzipSync } from 'node:zlib';
import type { Call } from './call.ts';
import { jsonContent } from './json-content.ts';
import type { Content, Message, Pacer } from './message.ts';
import { FRAME_HEADER_BYTES, protoContent } from './proto-content.ts';
import { CANCELLED, StatusError } from './statuses.ts';

const MAX_BODY_BYTES = 1024 * 1024;
const TOO_LARGE = 'The body is larger than the 1 MiB that an element can read.';
/** A reply of no stated length that is still going after this long is taken for a stream. */
const STREAM_AFTER_MS = 1000;
const PACED_BYTES = 1400;
const EMPTY = Buffer.alloc(0);

const JSON_TYPE = /^application\/([^;]*\+)?json\s*(;|$)/i;
const STREAM_TYPE = /^(text\/event-stream|multipart\/x-mixed-replace|application\/(x-ndjson|jsonl|grpc))/i;

/** Reads a request for an element. One that could have fields is refused if it is too large, or it would slip past. */
export async function readRequest({ request, isGrpc }: Call): Promise<void> {
  const hasFields = isGrpc || JSON_TYPE.test(request.header('content-type'));
  // curl and wget label JSON as a form, so a body of any type is tried if it is short.
  const isShort = !request.body || Number(request.headers['content-length']) <= MAX_BODY_BYTES;
  if (!hasFields && !isShort) return;
  if (!(await bufferBody(request))) throw new StatusError(413, TOO_LARGE);
}

/** Reads a reply for an element, unless it is a stream or too large. */
export async function readReply({ isGrpc }: Call, reply: Message, wanted: 'fields' | 'any'): Promise<void> {
  if (reply.status === 101) return;
  const type = reply.header('content-type');
  if (!isGrpc && (wanted === 'fields' ? !JSON_TYPE.test(type) : STREAM_TYPE.test(type))) return;
  await bufferBody(reply, isGrpc || reply.headers['content-length'] ? undefined : STREAM_AFTER_MS);
}

/** Whether the whole body came. If not, the message goes on from its first byte. */
async function bufferBody(message: Message, timeout?: number): Promise<boolean> {
  if (Number(message.headers['content-length']) > MAX_BODY_BYTES) return false;
  const { body } = message;
  const whole = body instanceof Readable ? await collect(body, timeout) : (body ?? EMPTY);
  if (!whole) return false;
  message.whole = whole;
  if (body) message.body = whole;
  return true;
}

function collect(stream: Readable, timeout?: number): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    const stop = (): void => {
      clearTimeout(timer);
      stream.off('readable', take).off('end', end).off('close', fail);
    };
    const giveUp = (): void => {
      stop();
      if (length) stream.unshift(Buffer.concat(chunks));
      resolve(undefined);
    };
    const take = (): void => {
      for (let chunk: Buffer | null; (chunk = stream.read() as Buffer | null);) {
        chunks.push(chunk);
        if ((length += chunk.length) > MAX_BODY_BYTES) return giveUp();
      }
    };
    const end = (): void => (stop(), resolve(Buffer.concat(chunks)));
    const fail = (): void => (stop(), reject(new StatusError(stream.errored ? 502 : CANCELLED, 'The body broke off.')));
    const timer = timeout === undefined ? undefined : setTimeout(giveUp, timeout);
    if (stream.destroyed) fail();
    else stream.on('readable', take).on('end', end).on('close', fail);
  });
}

/** The fields of a body that was read. They are decoded when the first is asked for. */
export function contentOf({ isGrpc }: Call, message: Message): Content | undefined {
  const { whole } = message;
  if (message.content || !whole?.length) return message.content;
  // A cache may have read a reply of any type, and what it does must not change what other elements see.
  if (!isGrpc && message.status && !JSON_TYPE.test(message.header('content-type'))) return undefined;
  if (!isGrpc) return (message.content = jsonContent(inflate(whole, message.header('content-encoding'))));
  if (whole.length < FRAME_HEADER_BYTES || whole.readUInt32BE(1) !== whole.length - FRAME_HEADER_BYTES)
    throw new StatusError(400, 'The body is not one gRPC message.');
  const encoding = whole[0] ? message.header('grpc-encoding') : '';
  return (message.content = protoContent(inflate(whole.subarray(FRAME_HEADER_BYTES), encoding)));
}

function inflate(bytes: Buffer, encoding: string): Buffer {
  if (!encoding || encoding === 'identity') return bytes;
  if (!/^(gzip|deflate|br)$/i.test(encoding))
    throw new StatusError(415, 'Elements can read gzip, deflate and br only.');
  try {
    return (/br/i.test(encoding) ? brotliDecompressSync : unzipSync)(bytes, { maxOutputLength: MAX_BODY_BYTES });
  } catch (error) {
    throw error instanceof RangeError
      ? new StatusError(413, TOO_LARGE)
      : new StatusError(400, `The body is not ${encoding}.`);
  }
}

/** Makes a message ready to send: with its changed fields, and at its pace. */
export function prepareToSend(message: Message): void {
  message.seal();
  const { body, pacers } = message;
  // The body of a 101 is a socket, which passes as it is.
  if (!body || !pacers || message.status === 101) return;
  const slow = Readable.from(paced(body instanceof Readable ? body : [body], pacers), { objectMode: false });
  // Whoever sends the stream learns of a failure when it closes without an end.
  message.body = slow.on('error', () => {});
}

async function* paced(chunks: AsyncIterable<Buffer> | Buffer[], pacers: Pacer[]): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) {
    for (let from = 0; from < chunk.length;) {
      // A piece takes at least 10 ms, or the timers' own lateness would set the pace.
      let to = from;
      let wait = 0;
      while (wait < 10 && to < chunk.length) {
        const bytes = Math.min(PACED_BYTES, chunk.length - to);
        wait = Math.max(...pacers.map((reserve) => reserve(bytes)));
        to += bytes;
      }
      if (wait >= 10) await sleep(wait);
      yield chunk.subarray(from, to);
      from = to;
    }
  }
}

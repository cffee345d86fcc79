// Both ends write HTTP/2's frames themselves. With node:http2 they would cost as much as the proxy between them, which
// would then wait for them a third of the time.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';

const PREFACE = Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n');
const TYPE = { data: 0, headers: 1, reset: 3, settings: 4, ping: 6, goAway: 7, windowUpdate: 8 };
const FLAG = { endStream: 1, ack: 1, endHeaders: 4 };
const HEAD_BYTES = 9;

const MESSAGE = Buffer.concat([Buffer.of(0, 0, 0, 0, 102, 10, 100), Buffer.alloc(100, 'x')]);
const GRPC = { 'content-type': 'application/grpc' };
const PATH = { ':method': 'POST', ':scheme': 'http', ':path': '/test.Echo/Plain', ':authority': 'api' };
const REQUEST = headerBlock({ ...PATH, te: 'trailers', 'x-user': 'alice', ...GRPC });
const REPLY = headerBlock({ ':status': '200', ...GRPC });
const TRAILERS = headerBlock({ 'grpc-status': '0' });

interface Frame {
  type: number;
  flags: number;
  stream: number;
  payload: Buffer;
}

/** HPACK's simplest form: each name and value in full, after its length. */
function headerBlock(headers: Record<string, string>): Buffer {
  const literal = (text: string): string => String.fromCharCode(text.length) + text;
  const fields = Object.entries(headers).map(([name, value]) => `\0${literal(name)}${literal(value)}`);
  return Buffer.from(fields.join(''));
}

function frame(type: number, flags: number, stream: number, payload: Buffer = Buffer.alloc(0)): Buffer {
  const bytes = Buffer.allocUnsafe(HEAD_BYTES + payload.length);
  bytes.writeUIntBE(payload.length, 0, 3);
  [bytes[3], bytes[4]] = [type, flags];
  bytes.writeUInt32BE(stream, 5);
  payload.copy(bytes, HEAD_BYTES);
  return bytes;
}

/** Keeps up one end of a connection. `answer` gives the frames to send in return for one, which go in one write. */
function speak(socket: Socket, skipped: number, answer: (frame: Frame) => Buffer[]): void {
  // A window of a gigabyte outlasts any run. The peer's own opens faster than these small messages fill it.
  socket.write(Buffer.concat([frame(TYPE.settings, 0, 0), frame(TYPE.windowUpdate, 0, 0, Buffer.of(64, 0, 0, 0))]));
  let [bytes, at]: [Buffer, number] = [Buffer.alloc(0), skipped];
  socket.on('data', (chunk) => {
    bytes = Buffer.concat([bytes, chunk]);
    const replies: Buffer[] = [];
    while (at + HEAD_BYTES <= bytes.length) {
      const end = at + HEAD_BYTES + bytes.readUIntBE(at, 3);
      if (end > bytes.length) break;
      const [type, flags, payload] = [bytes[at + 3]!, bytes[at + 4]!, bytes.subarray(at + HEAD_BYTES, end)];
      if (type !== TYPE.settings && type !== TYPE.ping)
        replies.push(...answer({ type, flags, payload, stream: bytes.readUInt32BE(at + 5) }));
      else if (!(flags & FLAG.ack)) replies.push(frame(type, FLAG.ack, 0, type === TYPE.ping ? payload : undefined));
      at = end;
    }
    if (at <= bytes.length) [bytes, at] = [bytes.subarray(at), 0];
    if (replies.length) socket.write(Buffer.concat(replies));
  });
}

function endsStream({ type, flags }: Frame): boolean {
  return type <= TYPE.headers && (flags & FLAG.endStream) !== 0;
}

export async function startGrpcBackend(): Promise<{ server: Server; port: number }> {
  const reply = (stream: number): Buffer[] => [
    frame(TYPE.headers, FLAG.endHeaders, stream, REPLY),
    frame(TYPE.data, 0, stream, MESSAGE),
    frame(TYPE.headers, FLAG.endHeaders | FLAG.endStream, stream, TRAILERS),
  ];
  const server = createServer({ noDelay: true }, (socket) => {
    socket.on('error', () => socket.destroy());
    speak(socket, PREFACE.length, (seen) => (endsStream(seen) ? reply(seen.stream) : []));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, port: (server.address() as AddressInfo).port };
}

/** Makes unary calls on one connection, and gives each call's microseconds. Each must get its message and trailers. */
export async function loadGrpc(port: number, streams: number, seconds: number): Promise<number[]> {
  const socket = connect({ host: '127.0.0.1', port, noDelay: true });
  const deadline = performance.now() + seconds * 1000;
  const latencies: number[] = [];
  const open = new Map<number, { sentAt: number; isAnswered: boolean }>();
  const fail = (): [] => (socket.destroy(new Error('A gRPC call failed.')), []);
  let stream = -1;
  const call = (): Buffer[] => {
    open.set((stream += 2), { sentAt: performance.now(), isAnswered: false });
    return [frame(TYPE.headers, FLAG.endHeaders, stream, REQUEST), frame(TYPE.data, FLAG.endStream, stream, MESSAGE)];
  };

  socket.setTimeout(10_000, fail).write(PREFACE);
  speak(socket, 0, (seen) => {
    const pending = open.get(seen.stream);
    if (seen.type === TYPE.goAway || (pending && seen.type === TYPE.reset)) return fail();
    if (pending && seen.type === TYPE.data) pending.isAnswered ||= seen.payload.equals(MESSAGE);
    if (!pending || !endsStream(seen)) return [];
    if (!pending.isAnswered || seen.type !== TYPE.headers) return fail();
    const now = performance.now();
    latencies.push((now - pending.sentAt) * 1000);
    open.delete(seen.stream);
    if (now < deadline) return call();
    if (!open.size) socket.destroy();
    return [];
  });
  socket.write(Buffer.concat(Array.from({ length: streams }, call).flat()));
  await once(socket, 'close');
  if (open.size) throw new Error('The proxy closed the connection.');
  return latencies;
}

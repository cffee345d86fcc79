import protobuf from 'protobufjs/minimal.js';
import type { ProtoField } from '../../shared/src/model/proxy.ts';
import type { Content } from './message.ts';
import { StatusError } from './statuses.ts';

const { Reader, Writer } = protobuf;

export const FRAME_HEADER_BYTES = 5;
const LENGTH_DELIMITED = 2;
const WIRE_TYPES: Record<string, number> = {
  string: 2,
  bytes: 2,
  double: 1,
  fixed64: 1,
  sfixed64: 1,
  float: 5,
  fixed32: 5,
  sfixed32: 5,
};

/** A message's bytes, as the values of one field and all the rest. The rest is never decoded, so nothing is lost. */
function split(message: Buffer, number: number, wireType: number): { values: Buffer[]; rest: Buffer[] } {
  const parts = { values: [] as Buffer[], rest: [] as Buffer[] };
  const reader = Reader.create(message);
  let restFrom = 0;
  try {
    while (reader.pos < reader.len) {
      const start = reader.pos;
      const tag = reader.uint32();
      const valueStart = reader.pos;
      reader.skipType(tag & 7);
      if (tag >>> 3 !== number || (tag & 7) !== wireType) continue;
      parts.values.push(message.subarray(valueStart, reader.pos));
      parts.rest.push(message.subarray(restFrom, start));
      restFrom = reader.pos;
    }
  } catch {
    throw new StatusError(400, 'The gRPC message is not valid protobuf.');
  }
  parts.rest.push(message.subarray(restFrom));
  return parts;
}

/** A message field that occurs several times is the merger of its occurrences. */
function merge(values: Buffer[]): Buffer {
  return Buffer.concat(values.map((value) => Reader.create(value).bytes()));
}

function read(message: Buffer, [number, ...deeper]: number[], field: ProtoField): string {
  const { type, names } = field;
  if (deeper.length) return read(merge(split(message, number!, LENGTH_DELIMITED).values), deeper, field);
  // Zeros decode as each type's default.
  const reader = Reader.create(split(message, number!, WIRE_TYPES[type] ?? 0).values.at(-1) ?? Buffer.alloc(8));
  if (type === 'bytes') return Buffer.from(reader.bytes()).toString('base64');
  const value = reader[type as 'int32']();
  return Object.keys(names ?? {}).find((name) => names![name] === value) ?? String(value);
}

function write(message: Buffer, [number, ...deeper]: number[], field: ProtoField, text: string): Buffer {
  const wireType = deeper.length ? LENGTH_DELIMITED : (WIRE_TYPES[field.type] ?? 0);
  const { values, rest } = split(message, number!, wireType);
  const writer = Writer.create().uint32(number! * 8 + wireType);
  if (deeper.length) writer.bytes(write(merge(values), deeper, field, text));
  else writer[field.type as 'int32'](valueOf(text, field) as number);
  return Buffer.concat([...rest, writer.finish()]);
}

function valueOf(text: string, { type, names }: ProtoField): string | number | boolean | Buffer {
  if (type === 'string') return text;
  if (type === 'bytes') return Buffer.from(text, 'base64');
  if (type === 'bool' && (text === 'true' || text === 'false')) return text === 'true';
  if (names && Object.hasOwn(names, text)) return names[text]!;
  if ((type === 'float' || type === 'double') && Number.isFinite(Number(text))) return Number(text);
  if (type !== 'bool' && /^-?\d+$/.test(text)) return type.endsWith('64') ? text : Number(text);
  throw new Error(`It set a field of type ${type} to text that is no such value.`);
}

export function protoContent(original: Buffer): Content {
  let message = original;
  return {
    get: (_name, field) => read(message, field!.numbers, field!),
    set(_name, value, field) {
      message = write(message, field!.numbers, field!, value);
    },
    encode() {
      const header = Buffer.alloc(FRAME_HEADER_BYTES);
      header.writeUInt32BE(message.length, 1);
      return Buffer.concat([header, message]);
    },
  };
}

import { HOP_HEADERS } from '../../model/proxy.ts';
import type { Arguments } from './arguments.ts';
import { fieldPart, headerPart } from './effects.ts';
import { expectType, FLOAT, INT, NOTHING, REPLY, STRING, type Value } from './types.ts';

export const HEADER_NAME = /^[a-z][-\w.]{0,99}$/i;
export const FIELD_NAME = /^[\p{L}\p{N}_@$-]{1,100}(\.[\p{L}\p{N}_@$-]{1,100}){0,7}$/u;

const ABOUT_THE_CALL = new Map([
  ['meta_method', 'c.method'],
  ['meta_path', 'c.path'],
  ['meta_query', 'c.query'],
  ['meta_protocol', '(c.isGrpc?"grpc":"http")'],
]);
const ABOUT_THE_REPLY = new Map([
  ['meta_status', 'r.outcome(m)'],
  ['meta_code', 'String(m.code)'],
]);

export function getField(args: Arguments): Value {
  args.count(2);
  args.expectMessage();
  const name = args.literal(1, 'field', FIELD_NAME);
  if (ABOUT_THE_REPLY.has(name)) {
    if (args.scope.section !== 'resp') throw args.error(`Only a reply has a ${name}. Read it in resp.`, 1);
    args.scope.effects.reads.add('status');
  }
  const code = ABOUT_THE_CALL.get(name) ?? ABOUT_THE_REPLY.get(name) ?? `r.field(c,m,${useField(args, name, 'reads')})`;
  return { type: STRING, code, isConvertible: true };
}

export function setField(args: Arguments): Value {
  args.count(3);
  args.expectMessage();
  const name = args.literal(1, 'field', FIELD_NAME);
  if (ABOUT_THE_CALL.has(name) || ABOUT_THE_REPLY.has(name)) throw args.error(`${name} can only be read.`, 1);
  return { type: NOTHING, code: `r.setField(c,m,${useField(args, name, 'writes')},${args.text(2)})` };
}

function useField({ scope: { effects } }: Arguments, name: string, use: 'reads' | 'writes'): string {
  effects[use].add(fieldPart(name));
  effects.fields.add(name);
  effects.needsBody = true;
  return JSON.stringify(name);
}

function useHeader(args: Arguments, use: 'reads' | 'writes'): string {
  args.expectMessage();
  const name = args.literal(1, 'header', HEADER_NAME).toLowerCase();
  if (use === 'writes' && (HOP_HEADERS.includes(name) || name === 'content-length'))
    throw args.error(`The header ${name} frames the message, so an element cannot change it.`, 1);
  args.scope.effects[use].add(headerPart(name));
  return JSON.stringify(name);
}

function useWhole(args: Arguments): void {
  args.count(1);
  args.expectMessage();
  args.scope.effects.reads.add('*');
  Object.assign(args.scope.effects, { needsBody: true, needsWhole: true });
}

function metadataKey(args: Arguments, count: number): string {
  args.count(count);
  args.expectCall();
  return args.literal(0, 'key', FIELD_NAME);
}

/** The functions that need a call. In their code, `c` is the call, `m` the message and `r` the element's library. */
export const MESSAGE_FUNCTIONS: Record<string, (args: Arguments) => Value> = {
  get_rpc_header(args) {
    args.count(2);
    return { type: STRING, code: `m.header(${useHeader(args, 'reads')})`, isConvertible: true };
  },
  set_rpc_header(args) {
    args.count(3);
    return { type: NOTHING, code: `m.setHeader(${useHeader(args, 'writes')},${args.text(2)})` };
  },
  delete_rpc_header(args) {
    args.count(2);
    return { type: NOTHING, code: `m.deleteHeader(${useHeader(args, 'writes')})` };
  },
  byte_size: (args) => ({ type: INT, code: `r.byteSize(${getField(args).code})` }),
  digest(args) {
    useWhole(args);
    return { type: { kind: 'Option', item: STRING }, code: 'r.digest(m)' };
  },
  reply(args) {
    useWhole(args);
    if (args.scope.section !== 'resp') throw args.error('There is no reply yet. Call this in resp.');
    return { type: { kind: 'Option', item: REPLY }, code: 'r.snapshot(m)' };
  },
  err(args) {
    const [text] = args.call.args;
    // As in AppNet, err('429') has that status, and any other text 403.
    const implied = text?.kind === 'string' && /^[45]\d\d$/.test(text.value) ? text.value : '403';
    const status = args.count(1, 2) === 2 ? args.typed(1, INT) : implied;
    args.expectCall();
    return { type: REPLY, code: `r.error(c,${args.typed(0, STRING)},${status})` };
  },
  rpc_id(args) {
    args.count(0);
    args.expectCall();
    return { type: INT, code: 'c.id' };
  },
  delay(args) {
    args.count(1);
    args.expectCall();
    args.scope.effects.delays = true;
    return { type: NOTHING, code: `r.delay(c,${args.typed(0, FLOAT)})` };
  },
  pace(args) {
    args.count(2);
    args.expectMessage();
    Object.assign(args.scope.effects, { delays: true, changesState: true });
    return { type: NOTHING, code: `r.pace(c,m,${args.typed(1, FLOAT)})` };
  },
  set_metadata(args) {
    const key = metadataKey(args, 2);
    const value = args.value(1);
    const { metadata } = args.scope.shared;
    if (value.type.kind === 'nothing') throw args.error('This has no value to keep.', 1);
    if (!metadata.has(key)) metadata.set(key, value.type);
    const code = expectType(value, metadata.get(key)!, args.call.args[1]!);
    return { type: NOTHING, code: `(r.notes(c)[${[...metadata.keys()].indexOf(key)}]=${code})` };
  },
  get_metadata(args) {
    const key = metadataKey(args, 1);
    const { metadata } = args.scope.shared;
    const type = metadata.get(key);
    if (!type) throw args.error(`No set_metadata above gives '${key}' a value.`, 0);
    const zero = { string: '""', bool: 'false', int: '0', float: '0', Instant: '0' }[type.kind as string];
    if (!zero) throw args.error('Metadata can be text, a number, a bool or an Instant.', 0);
    return { type, code: `(r.notes(c)[${[...metadata.keys()].indexOf(key)}]??${zero})` };
  },
};

import { createHash } from 'node:crypto';
import { contentOf } from './body.ts';
import type { Call } from './call.ts';
import { decrypt, encrypt } from './cipher.ts';
import { type Budget, List, Table, sizeOf } from './collections.ts';
import type { ElementConfig, ProtoField, ProtoMessage } from '../../shared/src/model/proxy.ts';
import { errorReply, type Message } from './message.ts';

const MAX_TEXT_WEIGHT = sizeOf('.'.repeat(64 * 1024));
const MAX_STEPS = 100_000;
const MAX_DELAY_SECONDS = 3600;
const MAX_LOG_LENGTH = 2000;

/** What elements take from outside. */
export interface Runtime {
  /** In seconds. */
  now(): number;
  random(): number;
  log(line: string): void;
}

/** All that an element's compiled code can reach, beside its call and its message. */
export class Library {
  readonly counts = new Map<string, number>();
  /** Turns of loops in the section that is running. */
  steps = 0;
  readonly encrypt = encrypt;
  readonly decrypt = decrypt;
  readonly #config: ElementConfig;
  readonly #runtime: Runtime;
  readonly #number: number;
  readonly #budget: Budget = { used: 0 };
  /** When the paced link is next free, in each direction. */
  readonly #freeAt = { request: 0, reply: 0 };

  constructor(config: ElementConfig, runtime: Runtime, number: number) {
    this.#config = config;
    this.#runtime = runtime;
    this.#number = number;
  }

  table(): Table {
    return new Table(this.#budget);
  }

  list(): List {
    return new List(this.#budget);
  }

  each(list: List): unknown[] {
    this.steps += list.size;
    if (this.steps > MAX_STEPS) throw new Error(`Its loops took more than the limit of ${MAX_STEPS} turns.`);
    return list.items.slice();
  }

  small<Value>(value: Value): Value {
    if (sizeOf(value) > MAX_TEXT_WEIGHT) throw new Error('A text grew past the limit of 64 KiB.');
    return value;
  }

  int(value: string | number): number {
    return Math.trunc(this.float(value));
  }

  float(value: string | number): number {
    const number = Number(value);
    return Number.isFinite(number) ? number : 0;
  }

  clip(text: string, length: number): string {
    // A slice alone would keep the whole text in memory.
    return text.length > length ? structuredClone(text.slice(0, Math.max(0, length))) : text;
  }

  contains(text: string, part: string): boolean {
    return text.includes(part);
  }

  startsWith(text: string, start: string): boolean {
    return text.startsWith(start);
  }

  byteSize(text: string): number {
    return Buffer.byteLength(text);
  }

  now(): number {
    return this.#runtime.now();
  }

  random(from: number, to: number): number {
    return from + this.#runtime.random() * (to - from);
  }

  log(text: string): void {
    // Quoted, so that a caller's text cannot start a line of its own.
    this.#runtime.log(`${this.#config.chain} ${this.#config.name} ${JSON.stringify(text.slice(0, MAX_LOG_LENGTH))}`);
  }

  count(name: string, amount: number): void {
    this.counts.set(name, (this.counts.get(name) ?? 0) + this.float(amount));
  }

  notes(call: Call): unknown[] {
    return ((call.notes ??= [])[this.#number] ??= []);
  }

  /** Whether the server failed or was too busy. A caller's own mistake, such as a 404, is no failure. */
  outcome({ code }: Message): string {
    return code >= 500 || code === 429 ? 'failure' : 'success';
  }

  error(call: Call, text: string, status: number): Message {
    if (!(status >= 400 && status <= 599)) throw new Error(`The status of an error is 400 to 599, not ${status}.`);
    return errorReply(call.isGrpc, status, text);
  }

  delay(call: Call, seconds: number): void {
    if (seconds > 0) call.wait = Math.min(call.wait + seconds, MAX_DELAY_SECONDS);
  }

  pace(call: Call, message: Message, bytesPerSecond: number): void {
    if (!(bytesPerSecond >= 1)) throw new Error(`A pace is at least 1 byte a second, not ${bytesPerSecond}.`);
    const direction = message === call.request ? 'request' : 'reply';
    (message.pacers ??= []).push((bytes) => {
      const now = this.now();
      this.#freeAt[direction] = Math.max(this.#freeAt[direction], now) + bytes / bytesPerSecond;
      return (this.#freeAt[direction] - now) * 1000;
    });
  }

  /** Undefined where this direction of a gRPC call is a stream, or is not known not to be. */
  protoOf(call: Call, message: Message): ProtoMessage | undefined {
    return this.#config.methods?.[call.path]?.[message === call.request ? 'request' : 'reply'];
  }

  field(call: Call, message: Message, name: string): string {
    const proto = this.#protoField(call, message, name);
    return call.isGrpc && !proto ? '' : (contentOf(call, message)?.get(name, proto) ?? '');
  }

  setField(call: Call, message: Message, name: string, value: string): void {
    const proto = this.#protoField(call, message, name);
    const content = call.isGrpc && !proto ? undefined : contentOf(call, message);
    if (!content || content.get(name, proto) === value) return;
    content.set(name, value, proto);
    message.isRewritten = true;
  }

  digest(message: Message): string | undefined {
    message.seal();
    return message.whole && createHash('sha256').update(message.whole).digest('base64');
  }

  snapshot(message: Message): Message | undefined {
    message.seal();
    if (!message.whole) return undefined;
    const copy = message.copy();
    // A small body is a view of a larger buffer, which the cache must not keep alive.
    if (copy.body) copy.body = Buffer.from(new Uint8Array(message.whole).buffer);
    return copy;
  }

  #protoField(call: Call, message: Message, name: string): ProtoField | undefined {
    if (!call.isGrpc) return undefined;
    if (!this.#config.methods) throw new Error('It uses a field of a gRPC message, and the chain has no "proto".');
    const fields = this.protoOf(call, message);
    return fields && Object.hasOwn(fields, name) ? fields[name] : undefined;
  }
}

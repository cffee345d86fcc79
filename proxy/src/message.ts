import type { OutgoingHttpHeaders } from 'node:http2';
import type { Readable } from 'node:stream';
import { HOP_HEADERS, type ProtoField } from '../../shared/src/model/proxy.ts';
import { grpcCodeOf, httpStatusOf } from './statuses.ts';

/** Names are in lower case. Each character of a value stands for one byte, whatever text the bytes spell. */
export type Headers = Record<string, string | string[] | undefined>;

export const MAX_HEADER_BYTES = 64 * 1024;

/** The fields of a body that has been read. */
export interface Content {
  get(name: string, proto?: ProtoField): string;
  set(name: string, value: string, proto?: ProtoField): void;
  encode(): Buffer;
}

/** Reserves a link for some bytes, and gives the milliseconds until they have crossed it. */
export type Pacer = (bytes: number) => number;

const NOT_IN_HEADERS = /[^\t\x20-\x7e]+/g;

/** A request or a reply. */
export class Message {
  /** 0 in a request. */
  readonly status: number;
  readonly headers: Headers;
  body: Buffer | Readable | undefined;
  /** Known once the body has ended. */
  trailers: Headers | undefined = undefined;
  /** The whole body, once it has been read for an element. */
  whole: Buffer | undefined = undefined;
  content: Content | undefined = undefined;
  isRewritten = false;
  pacers: Pacer[] | undefined = undefined;

  constructor(status: number, headers: Headers, body?: Buffer | Readable) {
    this.status = status;
    this.headers = headers;
    this.body = body;
  }

  /** A reply's HTTP status, or the one that means the same as its gRPC code. */
  get code(): number {
    const grpc = this.trailers?.['grpc-status'] ?? this.headers['grpc-status'];
    return grpc === undefined ? this.status : httpStatusOf(Number(grpc));
  }

  header(name: string): string {
    const value = this.headers[name];
    return typeof value === 'string' ? value : Array.isArray(value) ? value.join(', ') : '';
  }

  /** A value may come from a body, so what could end the header is percent-encoded. */
  setHeader(name: string, value: string): void {
    this.headers[name] = value.replace(NOT_IN_HEADERS, percentEncode).trim();
  }

  deleteHeader(name: string): void {
    delete this.headers[name];
  }

  /** Puts changed fields into the body. */
  seal(): void {
    if (!this.isRewritten) return;
    this.isRewritten = false;
    this.body = this.whole = this.content!.encode();
    this.deleteHeader('content-encoding');
    if (this.headers['content-length']) this.headers['content-length'] = String(this.whole.length);
  }

  copy(): Message {
    const copy = new Message(this.status, { ...this.headers }, this.body);
    copy.trailers = this.trailers;
    return copy;
  }
}

function percentEncode(text: string): string {
  return Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');
}

/** An error in the form that the caller's protocol gives it. */
export function errorReply(isGrpc: boolean, status: number, text: string): Message {
  if (isGrpc) {
    return new Message(200, {
      'content-type': 'application/grpc',
      'grpc-status': String(grpcCodeOf(status)),
      'grpc-message': text.slice(0, 1000).replace(/[^\x20-\x24\x26-\x7e]+/g, percentEncode),
    });
  }
  const body = Buffer.from(`${text}\n`);
  const headers = {
    'content-type': 'text/plain; charset=utf-8',
    'content-length': String(body.length),
    'x-content-type-options': 'nosniff',
  };
  return new Message(status, headers, body);
}

const HOP = new Set(HOP_HEADERS);

/** A copy without the headers of the connection, and without HTTP/2's pseudo-headers. */
export function endToEnd(headers: Headers): Headers {
  const kept: Headers = {};
  for (const name in headers) if (!HOP.has(name) && name[0] !== ':') kept[name] = headers[name];
  return kept;
}

/** Names and values in turn, after the pseudo-headers. Node sends such a list as it is, where it would copy an object. */
export function http2Head(pseudo: unknown[], headers: Headers, leftOut?: string): OutgoingHttpHeaders {
  for (const name in headers) if (name !== leftOut) pseudo.push(name, headers[name]);
  // Node takes a list from 24.7 on, and the types are those of Node 20.
  return pseudo as unknown as OutgoingHttpHeaders;
}

import type { Socket } from 'node:net';
// @ts-expect-error Only the package's entry has types.
import { kParser } from 'undici/lib/core/symbols.js';

interface Parser {
  ptr: number;
  llhttp: { llhttp_set_lenient_optional_cr_before_lf(parser: number, isOn: number): void };
}

/**
 * CGI scripts and small servers end header lines with LF alone. Routers and browsers take that, so an application must
 * not break behind this proxy. undici has no option for it, so the flag is set on the parser that it gave the socket.
 */
export function acceptBareLineFeeds(socket: Socket): void {
  const parser = Reflect.get(socket, kParser as symbol) as Parser | undefined;
  parser?.llhttp.llhttp_set_lenient_optional_cr_before_lf(parser.ptr, 1);
}

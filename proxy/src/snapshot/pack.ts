// An archive is a row of entries. Each is a header's length in four bytes, the header as JSON, and a file's content.
// A header of `null` ends it, so an archive that was cut short is never taken for a whole one.
import { closeSync, lstatSync, openSync, readdirSync, readlinkSync, readSync } from 'node:fs';

export interface Header {
  /** Relative to the volume, with a slash in front; empty for its root. */
  name: string;
  type: 'folder' | 'file' | 'link';
  mode: number;
  uid: number;
  gid: number;
  mtimeMs: number;
  size: number;
  target?: string;
}

export const CHUNK = 1 << 20;

/** Names are read as Latin-1, which gives back any bytes unchanged. */
export function pathOf(root: string, name: string): Buffer {
  return Buffer.from(root + name, 'latin1');
}

/**
 * The archive of a folder, in pieces that each overwrite the last. `leaveOut` is asked about each folder, and gives the
 * names of entries to skip.
 */
export function* pack(root: string, leaveOut: (folder: string) => string[] = () => []): Generator<Buffer> {
  const chunk = Buffer.allocUnsafe(CHUNK);
  let used = 0;
  function* flush(): Generator<Buffer> {
    if (used) yield chunk.subarray(0, used);
    used = 0;
  }
  function* putHeader(header: Header | null): Generator<Buffer> {
    const text = Buffer.from(JSON.stringify(header));
    if (used + 4 + text.length > CHUNK) yield* flush();
    used = chunk.writeUInt32BE(text.length, used);
    used += text.copy(chunk, used);
  }

  for (const header of walk(root, '', new Set(['/lost+found']), leaveOut)) {
    yield* putHeader(header);
    if (header.type !== 'file') continue;
    const file = openSync(pathOf(root, header.name), 'r');
    for (let left = header.size; left > 0;) {
      if (used === CHUNK) yield* flush();
      const read = readSync(file, chunk, used, Math.min(left, CHUNK - used), null);
      if (!read) throw new Error(`${header.name} shrank while it was being read.`);
      [used, left] = [used + read, left - read];
    }
    closeSync(file);
  }
  yield* putHeader(null);
  yield* flush();
}

/** Sockets and pipes are left out: whoever listened on them makes them again. */
function* walk(
  root: string,
  name: string,
  skipped: Set<string>,
  leaveOut: (folder: string) => string[],
): Generator<Header> {
  if (skipped.has(name)) return;
  const path = pathOf(root, name);
  const stats = lstatSync(path);
  const header = { name, mode: stats.mode & 0o7777, uid: stats.uid, gid: stats.gid, mtimeMs: stats.mtimeMs, size: 0 };
  if (stats.isFile()) yield { ...header, type: 'file', size: stats.size };
  if (stats.isSymbolicLink()) yield { ...header, type: 'link', target: readlinkSync(path, 'latin1') };
  if (!stats.isDirectory()) return;

  yield { ...header, type: 'folder' };
  for (const entry of leaveOut(root + name)) skipped.add(`${name}/${entry}`);
  for (const entry of readdirSync(path, 'latin1')) yield* walk(root, `${name}/${entry}`, skipped, leaveOut);
}

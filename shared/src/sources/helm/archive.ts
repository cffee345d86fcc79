import { gzipSync } from 'node:zlib';
import { Header, Parser, Pax, type ReadEntry } from 'tar';
import { InputError, type SourcePosition } from '../../model/errors.ts';

const MAX_BYTES = 64 * 1024 * 1024;
const BLOCK = 512;

/** A chart's files by their path inside it, such as `templates/service.yaml`. */
export type ChartFiles = Map<string, Buffer>;

/** Reads a packaged chart into memory. Archives that share a `budget` share the limit on size. */
export function unpackChart(archive: Buffer, from: SourcePosition, budget = { bytes: 0 }): Promise<ChartFiles> {
  return new Promise((resolve, reject) => {
    const files: ChartFiles = new Map();
    const parser = new Parser({ strict: true });
    parser.on('entry', (entry: ReadEntry) => {
      budget.bytes += BLOCK + entry.size;
      if (budget.bytes > MAX_BYTES) return parser.abort(new Error('it is larger than the limit of 64 MiB'));
      const chunks: Buffer[] = [];
      entry.on('data', (chunk) => chunks.push(chunk));
      // Like Helm, this drops the archive's top folder, whatever its name.
      const file = entry.path.split(/[/\\]/).slice(1).join('/');
      if (entry.type !== 'Directory') entry.on('end', () => files.set(file, Buffer.concat(chunks)));
    });
    parser.on('error', (error: Error) =>
      reject(new InputError({ ...from, message: `A chart's archive can't be read: ${error.message}.` })),
    );
    parser.on('end', () => resolve(files));
    parser.end(archive);
  });
}

export function packChart(files: ChartFiles): Buffer {
  const blocks = [...files].flatMap(([file, content]) => {
    const header = new Header({ path: 'file', size: content.length, type: 'File', mode: 0o644, mtime: new Date(0) });
    header.encode();
    const padding = Buffer.alloc((BLOCK - (content.length % BLOCK)) % BLOCK);
    // The extended header holds a path of any length.
    return [new Pax({ path: `chart/${file}` }).encode(), header.block!, content, padding];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK)]), { level: 1 });
}

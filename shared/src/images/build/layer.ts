import { createHash, type Hash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { Header, type HeaderData, Pax } from 'tar';
import { SlipwayError } from '../../model/errors.ts';
import type { Repository } from '../registry/repository.ts';

const BLOCK = 512;
const READ_WHOLE_BELOW = 1024 * 1024;

export interface LayerEntry extends HeaderData {
  /** Absolute, in the image. */
  path: string;
  /** For a file: where its bytes are, and what their hash must be. */
  source?: { file: string; hash: string };
}

export interface PushedLayer {
  digest: string;
  size: number;
  /** The digest before compression, by which an image's config names it. */
  diffId: string;
}

/** Packs entries into a layer, in the order given, and uploads it. */
export async function pushLayer(repository: Repository, entries: LayerEntry[]): Promise<PushedLayer> {
  const folder = await mkdtemp(path.join(tmpdir(), 'slipway-layer-'));
  const file = path.join(folder, 'layer.tar.gz');
  const [plain, packed] = [createHash('sha256'), createHash('sha256')];
  try {
    const output = createWriteStream(file);
    await pipeline(archive(entries), hashing(plain), createGzip({ level: 1 }), hashing(packed), output);
    const blob = { digest: `sha256:${packed.digest('hex')}`, size: output.bytesWritten };
    await repository.putBlob(blob, () => createReadStream(file));
    return { ...blob, diffId: `sha256:${plain.digest('hex')}` };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function hashing(hash: Hash): (chunks: AsyncIterable<Buffer>) => AsyncGenerator<Buffer> {
  return async function* (chunks) {
    for await (const chunk of chunks) {
      hash.update(chunk);
      yield chunk;
    }
  };
}

async function* archive(entries: LayerEntry[]): AsyncGenerator<Buffer> {
  for (const { source, ...entry } of entries) {
    const data = { ...entry, path: entry.path.slice(1) + (entry.type === 'Directory' ? '/' : '') };
    const header = Buffer.alloc(BLOCK);
    const needsPax = new Header(data).encode(header);
    const { path: name, linkpath, size = 0, uid, gid } = data;
    if (needsPax) yield new Pax({ path: name, linkpath, size, uid, gid }).encode();
    yield header;
    if (!source) continue;
    const hash = createHash('sha256');
    const chunks = size < READ_WHOLE_BELOW ? [await readFile(source.file)] : createReadStream(source.file);
    yield* hashing(hash)(chunks as AsyncIterable<Buffer>);
    if (hash.digest('base64url') !== source.hash)
      throw new SlipwayError(`${path.basename(source.file)} changed while its image was being made. Try again.`);
    yield Buffer.alloc(-size & (BLOCK - 1));
  }
  yield Buffer.alloc(2 * BLOCK);
}

import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { digestOf } from './manifest.ts';

// Manifests and configs are kept on disk by digest. Each is checked when it is read, so a damaged file is only a miss.

function fileOf(digest: string): string {
  const home = process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache');
  return path.join(home, 'slipway', 'manifests', digest.replace(/\W/g, '-'));
}

export async function readCached(digest: string): Promise<Buffer | undefined> {
  const content = await readFile(fileOf(digest)).catch(() => undefined);
  return content && digestOf(content) === digest ? content : undefined;
}

export async function writeCached(digest: string, content: Buffer): Promise<void> {
  try {
    await mkdir(path.dirname(fileOf(digest)), { recursive: true, mode: 0o700 });
    await writeFile(fileOf(digest), content);
  } catch {
    // A read-only home folder only costs the next run a request.
  }
}

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, replaceFile } from './files.ts';

/** The files that were put in a volume. One whose hash differs now has been changed by the application. */
interface SeedRecord {
  hashes: Map<string, string>;
  /** The image that they came from, without its tag. */
  imageName?: string;
}

interface StoredRecord {
  hashes: [string, string][];
  imageName?: string;
}

const FILE = 'files.json';

export function readRecord(folder: string): SeedRecord | undefined {
  const stored = attempt(() => JSON.parse(readFileSync(join(folder, FILE), 'utf8')) as StoredRecord);
  return stored && { ...stored, hashes: new Map(stored.hashes) };
}

export function writeRecord(folder: string, { hashes, imageName }: SeedRecord): void {
  const stored: StoredRecord = { imageName, hashes: [...hashes] };
  replaceFile(join(folder, FILE), (draft) => writeFileSync(draft, JSON.stringify(stored)));
}

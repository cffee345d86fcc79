import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { ImageStep } from '../../../shared/src/model/seed.ts';
import { attempt, copy, copyMissing, hasFiles, hashOf, remove, setOwnership, walk } from './files.ts';
import { readRecord, writeRecord } from './record.ts';

/**
 * Fills a volume that has no files, as Docker does. It then follows new versions of the image, so that a preview
 * doesn't serve old assets, but only while the application has changed none of the image's files: replacing some files
 * of a database would corrupt it.
 */
export function seedFromImage({ from, to, record, imageName }: ImageStep): void {
  const source = attempt(() => statSync(from));
  if (!source?.isDirectory()) return;
  const before = readRecord(record);
  if (before ? before.imageName !== imageName : hasFiles(to)) return;

  const hashes = readableFilesOf(from);
  const old = [...(before?.hashes ?? [])];
  const hashInVolume = (name: string): string | undefined => attempt(() => hashOf(join(to, name)));
  const isSameImage = before?.hashes.size === hashes.size && old.every(([name, hash]) => hashes.get(name) === hash);
  if (isSameImage || old.some(([name, hash]) => ![hash, hashes.get(name)].includes(hashInVolume(name)))) return;

  // With this record, a copy that is cut short goes on at the next start.
  if (!before && hashes.size) writeRecord(record, { hashes: new Map(), imageName });
  for (const [name] of old) if (!hashes.has(name)) remove(to, name);
  for (const [name, hash] of old)
    if (hashes.has(name) && hashes.get(name) !== hash) copy([join(from, name)], join(to, name));
  if (!before) setOwnership(to, source);
  copyMissing(from, to, (name) => hashes.has(name));
  const copied = new Map([...hashes].filter(([name, hash]) => hashInVolume(name) === hash));
  if (before || hashes.size) writeRecord(record, { hashes: copied, imageName });
}

function readableFilesOf(folder: string): Map<string, string> {
  const hashes = new Map<string, string>();
  for (const { name, isFolder } of walk(folder)) {
    const hash = !isFolder && attempt(() => hashOf(join(folder, name)));
    if (hash) hashes.set(name, hash);
  }
  return hashes;
}

import { randomUUID } from 'node:crypto';
import { cpSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type CheckoutStep, PART_SUFFIX } from '../../../shared/src/model/seed.ts';
import { copy, copyMissing, hasFiles, hashOf, isExecutable, remove, setOwnership, statOf, walk } from './files.ts';
import { readRecord, writeRecord } from './record.ts';

/**
 * Changes the volume as `git pull` would change the developer's folder. It writes the files that the commit changed
 * and deletes those that the commit dropped. A file of the application's own that is in the way is first copied to the
 * record's `replaced` folder.
 */
export function seedFromCheckout({ from, to, record, group, movedFrom }: CheckoutStep): void {
  const before = readRecord(record)?.hashes;
  if (!before && !hasFiles(to)) shareFolder(to, group);
  if (movedFrom) moveContent(movedFrom, to, group);

  const { files, folders } = listCommit(from);
  const setAside = (name: string): void => {
    cpSync(join(to, name), join(record, 'replaced', randomUUID(), name), { recursive: true });
    if (statOf(join(to, name))!.isDirectory() || !files.has(name)) rmSync(join(to, name), { recursive: true });
  };
  for (const [name, hash] of before ?? []) if (!files.has(name) && hashOf(join(to, name)) === hash) remove(to, name);
  for (const name of folders) {
    if (statOf(join(to, name))?.isFile()) setAside(name);
    if (mkdirSync(join(to, name), { recursive: true })) shareFolder(join(to, name), group);
  }
  const hashes = new Map([...files].map(([name, parts]) => [name, hashOf(...parts)!]));
  for (const [name, parts] of files) {
    if (hashes.get(name) === before?.get(name)) continue;
    const present = hashOf(join(to, name));
    if (present === hashes.get(name)) continue;
    if (statOf(join(to, name)) && (!present || present !== before?.get(name))) setAside(name);
    copy(parts, join(to, name), { uid: -1, gid: group, mode: isExecutable(parts[0]!) ? 0o775 : 0o664 });
  }
  writeRecord(record, { hashes });
}

/** `files` gives the parts of each file, in order. */
function listCommit(roots: string[]): { files: Map<string, string[]>; folders: string[] } {
  const [files, folders] = [new Map<string, string[]>(), [] as string[]];
  for (const root of roots) {
    for (const { name, isFolder } of walk(root)) {
      const whole = name.split(PART_SUFFIX)[0]!;
      if (isFolder) folders.push(name);
      else files.set(whole, [...(files.get(whole) ?? []), join(root, name)].sort());
    }
  }
  return { files, folders };
}

/** Leaves the emptied folder in place, as the new volume is mounted on it. */
function moveContent(from: string, to: string, group: number): void {
  for (const folder of missingFolders(from)) {
    mkdirSync(folder, { recursive: true });
    shareFolder(folder, group);
  }
  copyMissing(from, to);
  for (const { name, isFolder } of [...walk(from)])
    if (!isFolder && hashOf(join(from, name)) === hashOf(join(to, name))) remove(from, name);
}

function missingFolders(folder: string): string[] {
  return statOf(folder) ? [] : [...missingFolders(dirname(folder)), folder];
}

function shareFolder(folder: string, gid: number): void {
  setOwnership(folder, { uid: -1, gid, mode: 0o777 });
}

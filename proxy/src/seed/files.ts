import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';

type Ownership = Pick<fs.Stats, 'uid' | 'gid' | 'mode'>;

/** The result of `work`, or undefined if it fails. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export function statOf(file: string): fs.Stats | undefined {
  return attempt(() => fs.lstatSync(file));
}

export function isExecutable(file: string): boolean {
  return Boolean(fs.lstatSync(file).mode & fs.constants.S_IXUSR);
}

/** Each folder comes before its content. One that this user may not read counts as empty. */
export function* walk(root: string, folder = ''): Generator<{ name: string; isFolder: boolean }> {
  for (const entry of entriesOf(join(root, folder))) {
    const name = join(folder, entry.name);
    if (entry.isDirectory()) {
      yield { name, isFolder: true };
      yield* walk(root, name);
    } else if (entry.isFile() || entry.isSymbolicLink()) yield { name, isFolder: false };
  }
}

function entriesOf(folder: string): fs.Dirent[] {
  return isReadable(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : [];
}

function isReadable(folder: string): boolean {
  try {
    fs.accessSync(folder, fs.constants.R_OK | fs.constants.X_OK);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EACCES') throw error;
    return false;
  }
}

/** A folder that this user may not read may hold anything. */
export function hasFiles(root: string): boolean {
  for (const { name, isFolder } of walk(root)) if (!isFolder || !isReadable(join(root, name))) return true;
  return !isReadable(root);
}

/** Stands for a link's target, or for the content and run bit of a file that may be in several parts. */
export function hashOf(...parts: string[]): string | undefined {
  const first = parts[0]!;
  const stat = statOf(first);
  if (stat?.isSymbolicLink()) return `link ${fs.readlinkSync(first)}`;
  if (!stat?.isFile()) return undefined;
  const hash = createHash('sha256');
  for (const chunk of chunksOf(parts)) hash.update(chunk);
  return hash.digest('base64') + (isExecutable(first) ? 'x' : '');
}

function* chunksOf(files: string[]): Generator<Buffer> {
  for (const file of files) {
    const [descriptor, buffer] = [fs.openSync(file, 'r'), Buffer.allocUnsafe(2 ** 16)];
    for (let size; (size = fs.readSync(descriptor, buffer));) yield buffer.subarray(0, size);
    fs.closeSync(descriptor);
  }
}

/** A user other than root can't give a file away, and it then stays that user's. */
export function setOwnership(file: string, { uid, gid, mode }: Ownership): void {
  attempt(() => fs.chownSync(file, uid, gid));
  attempt(() => fs.chmodSync(file, mode));
}

/** Several pods may seed one volume at once, so a file is written under another name and then renamed. */
export function replaceFile(file: string, write: (draft: string) => void): void {
  const draft = join(dirname(file), `.slipway-${randomUUID()}`);
  write(draft);
  fs.renameSync(draft, file);
}

/** Without `ownership`, the copy gets that of the original. */
export function copy(parts: string[], file: string, ownership?: Ownership): void {
  const first = parts[0]!;
  const stat = fs.lstatSync(first);
  replaceFile(file, (draft) => {
    if (stat.isSymbolicLink()) return fs.symlinkSync(fs.readlinkSync(first), draft);
    const descriptor = fs.openSync(draft, 'w');
    for (const chunk of chunksOf(parts)) fs.writeFileSync(descriptor, chunk);
    fs.closeSync(descriptor);
    setOwnership(draft, ownership ?? stat);
  });
}

/** Copies the folders, and the wanted files, that `to` lacks. */
export function copyMissing(from: string, to: string, isWanted: (name: string) => boolean = () => true): void {
  const newFolders: string[] = [];
  for (const { name, isFolder } of walk(from)) {
    if (statOf(join(to, name))) continue;
    if (isFolder) {
      fs.mkdirSync(join(to, name), { recursive: true });
      const original = fs.lstatSync(join(from, name));
      setOwnership(join(to, name), { ...original, mode: original.mode | fs.constants.S_IRWXU });
      newFolders.push(name);
    } else if (isWanted(name)) copy([join(from, name)], join(to, name));
  }
  // A folder's mode may forbid writing, so it is set once the folder is full.
  for (const name of newFolders.reverse()) setOwnership(join(to, name), fs.lstatSync(join(from, name)));
}

/** Removes a file, and the folders that this leaves empty. */
export function remove(root: string, name: string): void {
  fs.rmSync(join(root, name), { force: true });
  for (let folder = dirname(name); folder !== '.'; folder = dirname(folder))
    attempt(() => fs.rmdirSync(join(root, folder)));
}

/** With a number after it, ends the name of each part of a file that is too large for one ConfigMap. */
export const PART_SUFFIX = '.slipway-part-';

/** A step of the program. `record` is a folder of the same volume, where it notes which files it put in `to`. */
export type SeedStep =
  | { action: 'checkout'; from: string[]; to: string; record: string; group: number; movedFrom?: string }
  | { action: 'image'; from: string; to: string; record: string; imageName: string }
  | { action: 'lendNode'; to: string }
  | { action: 'empty'; folder: string };

/**
 * Runs in a pod's init containers, with its steps as JSON in the first argument. It is kept as text because it is part
 * of the pod's template: bundled code would differ from release to release, and restart every pod.
 *
 * - `checkout` changes the volume as `git pull` would change the developer's folder. It writes the files that the
 *   commit changed and deletes those that the commit dropped. A file of the application's own that is in the way is
 *   first copied to the record's `replaced` folder.
 * - `image` fills a volume that has no files, as Docker does. It then follows new versions of the image, so that a
 *   preview doesn't serve old assets, but only while the application has changed none of the image's files: replacing
 *   some files of a database would corrupt it.
 * - `lendNode` copies Node.js with its loader and libraries, so that it runs in an image that has no tools at all.
 *
 * Several pods may seed one volume at once, so each file is written under another name and then renamed.
 */
export const SEED_PROGRAM = String.raw`
const { join, dirname, basename } = path;
const { createHash, randomUUID } = require('node:crypto');
const statOf = (file) => attempt(() => fs.lstatSync(file));
function attempt(work) { try { return work(); } catch {} }
function* walk(root, folder = '') {
  for (const entry of fs.readdirSync(join(root, folder), { withFileTypes: true })) {
    const name = join(folder, entry.name);
    if (entry.isDirectory()) { yield [name, true]; yield* walk(root, name); }
    else if (entry.isFile() || entry.isSymbolicLink()) yield [name, false];
  }
}
function hasFiles(root) {
  for (const [, isFolder] of walk(root)) if (!isFolder) return true;
}
function missingFolders(folder) {
  return statOf(folder) ? [] : [...missingFolders(dirname(folder)), folder];
}
function* chunksOf(files) {
  for (const file of files) {
    const [descriptor, buffer] = [fs.openSync(file), Buffer.allocUnsafe(1 << 16)];
    for (let size; (size = fs.readSync(descriptor, buffer)); ) yield buffer.subarray(0, size);
    fs.closeSync(descriptor);
  }
}
function hashOf(...parts) {
  const stat = statOf(parts[0]);
  if (stat?.isSymbolicLink()) return 'link ' + fs.readlinkSync(parts[0]);
  if (!stat?.isFile()) return undefined;
  const hash = createHash('sha256');
  for (const chunk of chunksOf(parts)) hash.update(chunk);
  return hash.digest('base64') + (stat.mode & 0o100 ? 'x' : '');
}
function setOwner(file, { uid, gid, mode }) {
  attempt(() => fs.chownSync(file, uid, gid));
  attempt(() => fs.chmodSync(file, mode));
}
function put(file, write) {
  const draft = join(dirname(file), '.slipway-' + randomUUID());
  write(draft);
  fs.renameSync(draft, file);
}
function copy(parts, file, owner) {
  put(file, (draft) => {
    if (statOf(parts[0]).isSymbolicLink()) return fs.symlinkSync(fs.readlinkSync(parts[0]), draft);
    const descriptor = fs.openSync(draft, 'w');
    for (const chunk of chunksOf(parts)) fs.writeFileSync(descriptor, chunk);
    fs.closeSync(descriptor);
    setOwner(draft, owner);
  });
}
function copyMissing(from, to, isWanted = () => true) {
  for (const [name, isFolder] of walk(from)) {
    const [source, target] = [join(from, name), join(to, name)];
    if (statOf(target) || !isWanted(name)) continue;
    if (!isFolder) copy([source], target, statOf(source));
    else { fs.mkdirSync(target, { recursive: true }); setOwner(target, statOf(source)); }
  }
}
function remove(root, name) {
  fs.rmSync(join(root, name), { force: true });
  for (let folder = dirname(name); folder !== '.'; folder = dirname(folder)) attempt(() => fs.rmdirSync(join(root, folder)));
}
function readRecord(folder) {
  const record = attempt(() => JSON.parse(fs.readFileSync(join(folder, 'files.json'))));
  return record && { ...record, hashes: new Map(record.hashes) };
}
function writeRecord(folder, hashes, imageName) {
  put(join(folder, 'files.json'), (draft) => fs.writeFileSync(draft, JSON.stringify({ imageName, hashes: [...hashes] })));
}
const actions = {
  checkout({ from, to, record, group, movedFrom }) {
    const shareFolder = (folder) => setOwner(folder, { uid: -1, gid: group, mode: 0o777 });
    if (!readRecord(record) && !hasFiles(to)) shareFolder(to);
    if (movedFrom) {
      for (const folder of missingFolders(movedFrom)) { fs.mkdirSync(folder, { recursive: true }); shareFolder(folder); }
      copyMissing(movedFrom, to);
      for (const [name, isFolder] of [...walk(movedFrom)])
        if (!isFolder && hashOf(join(movedFrom, name)) === hashOf(join(to, name))) remove(movedFrom, name);
    }
    const [before, files, folders] = [readRecord(record)?.hashes ?? new Map(), new Map(), []];
    for (const root of from) for (const [name, isFolder] of walk(root)) {
      const whole = name.split('${PART_SUFFIX}')[0];
      if (isFolder) folders.push(name);
      else files.set(whole, [...(files.get(whole) ?? []), join(root, name)].sort());
    }
    const setAside = (name) => {
      fs.cpSync(join(to, name), join(record, 'replaced', randomUUID(), name), { recursive: true });
      if (statOf(join(to, name)).isDirectory() || !files.has(name)) fs.rmSync(join(to, name), { recursive: true });
    };
    for (const [name, hash] of before) if (!files.has(name) && hashOf(join(to, name)) === hash) remove(to, name);
    for (const name of folders) {
      if (statOf(join(to, name))?.isFile()) setAside(name);
      if (fs.mkdirSync(join(to, name), { recursive: true })) shareFolder(join(to, name));
    }
    const hashes = new Map([...files].map(([name, parts]) => [name, hashOf(...parts)]));
    for (const [name, parts] of files) {
      if (hashes.get(name) === before.get(name)) continue;
      const present = hashOf(join(to, name));
      if (present === hashes.get(name)) continue;
      if (statOf(join(to, name)) && (!present || present !== before.get(name))) setAside(name);
      copy(parts, join(to, name), { uid: -1, gid: group, mode: statOf(parts[0]).mode & 0o100 ? 0o775 : 0o664 });
    }
    writeRecord(record, hashes);
  },
  image({ from, to, record, imageName }) {
    if (!attempt(() => fs.statSync(from).isDirectory())) return;
    const before = readRecord(record);
    if (before ? before.imageName !== imageName : hasFiles(to)) return;
    const files = [...walk(from)].filter(([, isFolder]) => !isFolder);
    const hashes = new Map(files.map(([name]) => [name, attempt(() => hashOf(join(from, name)))]).filter(([, hash]) => hash));
    const old = [...(before?.hashes ?? [])];
    if (before?.hashes.size === hashes.size && old.every(([name, hash]) => hashes.get(name) === hash)) return;
    if (old.some(([name, hash]) => ![hash, hashes.get(name)].includes(hashOf(join(to, name))))) return;
    if (!before) setOwner(to, fs.statSync(from));
    if (!before && hashes.size) writeRecord(record, [], imageName);
    for (const [name] of old) if (!hashes.has(name)) remove(to, name);
    for (const [name, hash] of old)
      if (hashes.has(name) && hashes.get(name) !== hash) copy([join(from, name)], join(to, name), statOf(join(from, name)));
    copyMissing(from, to, (name) => hashes.has(name) || statOf(join(from, name)).isDirectory());
    if (before || hashes.size) writeRecord(record, [...hashes].filter(([name, hash]) => hashOf(join(to, name)) === hash), imageName);
  },
  lendNode({ to }) {
    fs.copyFileSync(process.execPath, join(to, 'node'));
    for (const library of process.report.getReport().sharedObjects.filter((file) => file.startsWith('/')))
      fs.copyFileSync(library, join(to, basename(library).startsWith('ld-') ? 'loader' : basename(library)));
  },
  empty({ folder }) {
    for (const name of fs.readdirSync(folder)) attempt(() => fs.rmSync(join(folder, name)));
  },
};
for (const step of JSON.parse(process.argv[1])) actions[step.action](step);
`;

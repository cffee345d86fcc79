import path from 'node:path';
import { contains } from '../../config/mounts.ts';
import { findExample } from './examples.ts';
import { isOutside } from './file.ts';
import { checkHostMount } from './host-mounts.ts';
import type { Report } from './report.ts';
import type { VolumeMount } from './short-syntax.ts';
import { isAssetFolder, isBuiltInto, isInImage, isSourceFolder } from './source-mounts.ts';
import type { Translation } from './translation.ts';
import { isDatabaseFolder } from './volumes.ts';

const LOOKS_LIKE_FILE = /\w\.(?!d$)\w+$|\/\.env$/;
/** A mounted file that an application may keep its state in. Any other is configuration or code. */
const DATA_FILE = /^(?!.*(config|settings|package|composer))[^/]*\.(db|sqlite3?|rdb|dat|json|jsonl|csv|log|txt)$/i;
const UPLOAD_FOLDERS = ['storage', 'uploads', 'media', 'public/uploads'];
const STARTUP_SCRIPTS = /^\/docker-entrypoint/;

/** A service's mount of a path of the repository. */
export interface BindMount {
  translation: Translation;
  mount: VolumeMount;
  source: string;
  /** The file that stands in for a source that is not committed. */
  example?: string;
  exists: boolean;
  isFolder: boolean;
  isSourceCode: boolean;
  /** It is there for hot reloading, and the image that is built holds the same files in the same place. */
  isRedundant: boolean;
  /** The file doesn't list it: it is a folder for data inside a redundant mount, which mounts it. */
  isImplied?: boolean;
}

export interface BindMounts {
  all: BindMount[];
  /** The paths of the repository that a service may write data to. Each is a persistent volume, outer ones first. */
  writable: BindMount[];
}

/** Finds out which paths of the repository the services mount, and which of those hold data. */
export async function readBindMounts(mounts: Map<Translation, VolumeMount[]>, report: Report): Promise<BindMounts> {
  const services = [...mounts.keys()];
  const all: BindMount[] = [];
  for (const [translation, own] of mounts) {
    for (const mount of own.filter(({ type }) => type === 'bind')) {
      if (isOutside(mount.source!) || !contains('/repository', `/repository/${mount.source}`))
        checkHostMount(mount, translation);
      else all.push(...((await report.attempt(readWithDataFolders(mount, own, translation, services))) ?? []));
    }
  }
  const writable: BindMount[] = [];
  for (const bind of all.toSorted((a, b) => depthOf(a.source) - depthOf(b.source))) {
    if (!writable.some(({ source }) => source === bind.source) && holdsData(bind, all, writable)) writable.push(bind);
  }
  return { all, writable };
}

/** Where the image stands in for mounted source code, the folders for uploads in that code must still last. */
async function readWithDataFolders(
  mount: VolumeMount,
  others: VolumeMount[],
  translation: Translation,
  services: Translation[],
): Promise<BindMount[]> {
  const bind = await readBindMount(mount, translation, services);
  const binds = [bind];
  for (const folder of bind.isRedundant && bind.isFolder && !mount.read_only ? UPLOAD_FOLDERS : []) {
    const [source, target] = [path.posix.join(bind.source, folder), path.posix.join(mount.target, folder)];
    const isMounted = others.some(
      (other) => other !== mount && contains(mount.target, other.target) && contains(other.target, target),
    );
    if (isMounted || !(await translation.checkout.locate(source))) continue;
    const inner = await readBindMount({ ...mount, source, target }, translation, services);
    if (inner.isFolder) binds.push({ ...inner, isImplied: true });
  }
  return binds;
}

async function readBindMount(
  mount: VolumeMount,
  translation: Translation,
  services: Translation[],
): Promise<BindMount> {
  const { checkout, service } = translation;
  const isCommitted = Boolean(await checkout.locate(mount.source!, service.origins.volumes));
  const example = isCommitted ? undefined : await findExample(checkout, mount.source!);
  if (example) translation.note(`${example} stands in for ${mount.source}, which is not in the repository.`);
  const [source, exists] = [mount.source!, isCommitted || Boolean(example)];
  const isFolder = exists ? (await checkout.entry(example ?? source)).isFolder : !LOOKS_LIKE_FILE.test(mount.target);
  const isSourceCode = isFolder && isSourceFolder(source, services);
  const isData = !mount.read_only && (isFolder ? !isSourceCode && !isAssetFolder(source) : isDataFile(source));
  const isRedundant =
    isCommitted && !isData && !isBuiltInto(source, services) && (await isInImage(translation, source, mount.target));
  return { translation, mount, source, example, exists, isFolder, isSourceCode, isRedundant };
}

function holdsData(bind: BindMount, all: BindMount[], outer: BindMount[]): boolean {
  const { mount, source, isFolder, isRedundant } = bind;
  if (isRedundant || STARTUP_SCRIPTS.test(mount.target)) return false;
  const isInVolume = outer.some((other) => contains(other.source, source));
  if (!isFolder) return !mount.read_only && isDataFile(source) && !isInVolume;
  if (!mount.read_only) return true;
  // A web server may read what an application writes below source code that its image holds.
  const isWritten = all.some((other) => other.isRedundant && !other.mount.read_only && contains(other.source, source));
  return isWritten && !isInVolume && !isPrivate(bind) && !bind.isSourceCode;
}

/** Configuration and databases lie in the same repository as mounted source code, but that code doesn't touch them. */
export function isPrivate({ mount: { target }, translation, isFolder, source }: BindMount): boolean {
  if (!isFolder) return !isDataFile(source);
  return contains('/etc', target) || STARTUP_SCRIPTS.test(target) || isDatabaseFolder(translation, target);
}

function isDataFile(source: string): boolean {
  return DATA_FILE.test(path.posix.basename(source));
}

function depthOf(source: string): number {
  return source === '.' ? 0 : source.split('/').length;
}

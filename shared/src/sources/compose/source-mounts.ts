import path from 'node:path';
import { contains } from '../../config/mounts.ts';
import { isOutside } from './file.ts';
import type { Translation } from './translation.ts';

// Only a folder's name is judged here, never its content: a commit that adds a file must not turn data into code.
const CODE_FOLDER =
  /^(src|apps?|libs?|pages|components|templates|views|tests?|spec|scripts|bin|packages|migrations|prisma|server|client|frontend|backend|api|web)$/i;
const ASSET_FOLDER = /^(public|static|assets)$/i;

const MOUNTED_INSTEAD =
  /^(conf|settings|content|data|fixtures|themes|locales?)|\.(html|php|py|rb|css)$|^(index|main|server|app)\./i;
const ASSET_COMMAND = /(^|[\s:/])(build|watch|webpack|vite|esbuild|tailwind(css)?|sass|gulp)([\s:]|$)/;
const PACKAGE_FOLDERS = { 'package.json': 'node_modules', 'composer.json': 'vendor' };

/** Files beside the code that no application reads while it runs. */
const NOT_NEEDED =
  /^(\..*|(docker|container|make|proc)file.*|.*\.dockerfile|(docker-)?compose.*\.ya?ml|slipway\.ya?ml|.*\.md|licen[sc]e.*|docs?|tests?|spec|node_modules|vendor|venv|dist|build|target|__pycache__|coverage|logs?|te?mp)$/i;

/** Whether a folder of the repository is one that a developer edits, as opposed to one that an application fills. */
export function isSourceFolder(folder: string, services: Translation[]): boolean {
  const contexts = services.flatMap(({ service }) => service.build?.context ?? []).filter((one) => !isOutside(one));
  return (
    folder === '.' ||
    contexts.some((context) => contains(folder, context)) ||
    CODE_FOLDER.test(path.posix.basename(folder))
  );
}

export function isAssetFolder(folder: string): boolean {
  return ASSET_FOLDER.test(path.posix.basename(folder));
}

/** Whether a service compiles assets into this folder while it runs, for another that mounts it too. */
export function isBuiltInto(folder: string, services: Translation[]): boolean {
  const mounting = services.filter(({ service }) =>
    service.volumes?.some(({ type, source }) => type === 'bind' && source === folder),
  );
  const builds = ({ service: { command, ports } }: Translation): boolean =>
    !ports && ASSET_COMMAND.test(command?.words.join(' ') ?? '');
  return mounting.length > 1 && mounting.some(builds);
}

/** Whether the service's Dockerfile copies the files at `source` to `target`. */
export async function isInImage(translation: Translation, source: string, target: string): Promise<boolean> {
  const { service, facts, checkout } = translation;
  const context = service.build?.context;
  // Without a Dockerfile to read, the usual one is assumed, which copies its whole context.
  if (!facts?.copies) return context !== undefined && !isOutside(context) && contains(source, context);
  if (!facts.copies.some(({ from }) => contains(source, from) || contains(from, source))) return false;
  if (!(await checkout.entry(source)).isFolder) return isCopied(translation, source, target);

  // Where the whole folder is copied, .dockerignore leaves out what the image doesn't need, unless it is to be mounted.
  const isWhole = await isCopied(translation, source, target);
  const isNeeded = (name: string): boolean =>
    !NOT_NEEDED.test(name) &&
    (!isWhole || [CODE_FOLDER, ASSET_FOLDER, MOUNTED_INSTEAD].some((names) => names.test(name)));
  const names = (await checkout.list(source)).filter(isNeeded);
  if (!names.length) return isWhole;
  for (const name of names) {
    if (!(await isCopied(translation, path.posix.join(source, name), path.posix.join(target, name)))) return false;
  }
  return true;
}

async function isCopied({ facts, build, inspector }: Translation, file: string, target: string): Promise<boolean> {
  const placeOf = ({ from, to }: { from: string; to: string }): string =>
    path.posix.resolve(to, path.posix.relative(from, file));
  if (!facts?.copies?.some((copy) => contains(copy.from, file) && placeOf(copy) === target)) return false;
  return !build || !(await inspector.isIgnored(build, file));
}

/** The folders in which a Dockerfile has installed packages, going by the manifests that it copies to `target`. */
export async function packageFolders(translation: Translation, source: string, target: string): Promise<string[]> {
  const folders: string[] = [];
  for (const [manifest, folder] of Object.entries(PACKAGE_FOLDERS)) {
    const [from, to] = [path.posix.join(source, manifest), path.posix.join(target, manifest)];
    if ((await isCopied(translation, from, to)) && (await translation.checkout.locate(from)))
      folders.push(path.posix.join(target, folder));
  }
  return folders;
}

import path from 'node:path';
import { contains } from '../../config/mounts.ts';
import { isOutside } from './file.ts';
import type { Translation } from './translation.ts';

// Only a folder's name is judged here, never its content: a commit that adds a file must not turn data into code.
const CODE_FOLDER =
  /^(src|apps?|libs?|pages|components|templates|views|tests?|spec|scripts|bin|packages|migrations|prisma|server|client|frontend|backend|api|web)$/i;
const ASSET_FOLDER = /^(public|static|assets)$/i;

/** Files beside the code that no application reads while it runs. */
const NOT_NEEDED =
  /^(\..*|(docker|container|make|proc)file.*|.*\.dockerfile|(docker-)?compose.*\.ya?ml|slipway\.ya?ml|.*\.md|licen[sc]e.*|docs?|tests?|spec|node_modules|__pycache__|coverage|logs?|te?mp)$/i;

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

/** Whether the service's Dockerfile copies the files at `source` to `target`. */
export async function isInImage(translation: Translation, source: string, target: string): Promise<boolean> {
  const { service, facts, checkout } = translation;
  const context = service.build?.context;
  if (!context || isOutside(context)) return false;
  const copies = facts?.copies;
  // Without a Dockerfile to read, the usual one is assumed, which copies its whole context.
  if (!copies) return contains(source, context);

  const isCopied = (file: string, to: string): boolean =>
    copies.some(
      (copy) =>
        contains(copy.from, file) &&
        path.posix.join(copy.to, path.posix.relative(copy.from, file)).replace(/(.)\/$/, '$1') === to,
    );
  if (isCopied(source, target)) return true;
  if (!copies.some((copy) => contains(source, copy.from))) return false;
  const names = (await checkout.list(source)).filter((name) => !NOT_NEEDED.test(name));
  return (
    names.length > 0 && names.every((name) => isCopied(path.posix.join(source, name), path.posix.join(target, name)))
  );
}

/** The folders in which a Dockerfile has installed packages, going by the manifests that it copies to `target`. */
export function packageFolders({ facts }: Translation, target: string): string[] {
  const folders = { 'package.json': 'node_modules', 'composer.json': 'vendor' };
  return Object.entries(folders)
    .filter(([manifest]) => facts?.copies?.some(({ to }) => to === path.posix.join(target, manifest)))
    .map(([, folder]) => path.posix.join(target, folder));
}

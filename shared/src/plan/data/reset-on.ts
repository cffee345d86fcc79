import { migrationPathsOf } from '../../config/migrations.ts';
import { contains } from '../../config/mounts.ts';
import { problemAt } from '../../config/problems.ts';
import type { Migrations, Spec } from '../../config/spec.ts';
import { InputError } from '../../model/errors.ts';

/** The files under the paths of `resetOn` in one commit. */
export interface WatchedFiles {
  paths: string[];
  files: Migrations;
}

/** A misspelt path would never reset anything. */
export function watchedFilesOf(spec: Spec, applied: Migrations, last?: WatchedFiles): WatchedFiles | undefined {
  const [paths, files] = [migrationPathsOf(spec), spec.migrations ?? {}];
  const known = [...Object.keys(files), ...Object.keys(applied), ...(last?.paths ?? [])];
  const index = paths.findIndex((root) => !known.some((file) => contains(root, file)));
  if (index >= 0)
    throw new InputError(
      problemAt(spec.where, ['resetOn', index], `names ${paths[index]}, where the repository has no file`),
    );
  return paths.length ? { paths, files } : undefined;
}

/** Says which of the migrations that some data has had is not among these files as it was, if any. */
export function findRewritten(applied: Migrations, watched: WatchedFiles | undefined): string | undefined {
  const rewritten = Object.keys(applied).filter(
    (file) => watched?.paths.some((root) => contains(root, file)) && watched.files[file] !== applied[file],
  );
  const [first, ...others] = rewritten;
  if (!first) return undefined;
  const more = others.length ? `, and ${others.length} more changed` : '';
  return `${first} was ${Object.hasOwn(watched!.files, first) ? 'edited' : 'removed'}${more}`;
}

import path from 'node:path';
import type { Checkout } from '../../config/checkout.ts';
import { ignoredByGit } from '../../config/git.ts';
import { findExample } from './examples.ts';

/** Shorter ones, such as `true` or `3000`, turn up everywhere by chance. */
const MIN_LENGTH = 6;

/**
 * The values that come from files which Git ignores, such as a developer's own `.env`. One that the Compose files or
 * the file's example spell out is no secret. `read` has the values of each file of variables.
 */
export async function uncommittedValues(
  checkout: Checkout,
  read: Map<string, string[]>,
  composeFiles: string[],
): Promise<string[]> {
  if (!read.size) return [];
  const ignored = await ignoredByGit(checkout.root, [...read.keys()]);
  const files = [...read.keys()].filter((file) => ignored.includes(path.posix.normalize(file)));
  if (!files.length) return [];
  const examples = await Promise.all(files.map((file) => findExample(checkout, file)));
  const committed = [...composeFiles, ...examples.filter((file) => file !== undefined)];
  const text = (await Promise.all(committed.map((file) => checkout.text(file)))).join('\n');
  return files
    .flatMap((file) => read.get(file)!)
    .filter((value) => value.length >= MIN_LENGTH && !text.includes(value));
}

import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import path from 'node:path';
import { resolvePath } from './checkout.ts';
import type { Migrations, Spec } from './spec.ts';

export function migrationPathsOf({ resetOn, folder }: Pick<Spec, 'resetOn' | 'folder'>): string[] {
  return resetOn.map((written) => path.posix.normalize(resolvePath(folder, written)).replace(/\/$/, ''));
}

/** A path that is not there gives no files: its last one may have been removed. */
export async function readMigrations(
  spec: Pick<Spec, 'resetOn' | 'folder' | 'checkout' | 'where'>,
): Promise<Migrations> {
  const { checkout } = spec;
  const migrations: Migrations = {};
  for (const [index, root] of migrationPathsOf(spec).entries()) {
    const from = spec.where(['resetOn', index]);
    if (!(await checkout.locate(root, from))) continue;
    for (const { file } of await checkout.walk(root, from))
      migrations[file] = await hashOf((await checkout.locate(file, from))!);
  }
  return migrations;
}

/** Git on Windows checks text out with carriage returns, and that is no edit. */
async function hashOf(file: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(file, 'latin1'))
    hash.update((chunk as string).replaceAll('\r', ''), 'latin1');
  return hash.digest('hex').slice(0, 16);
}

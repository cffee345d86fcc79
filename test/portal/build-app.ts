import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { exclusively } from '../cluster/waiting.ts';

const ROOT = join(import.meta.dirname, '../..');
const STAMP = join(import.meta.dirname, 'app/dist/.sources');
const FOLDERS = [
  'backstage-plugin/src',
  'backstage-plugin/styles',
  'shared/src/model',
  'test/portal/app/src',
  'test/portal/app/public',
];
const FILES = ['package-lock.json', 'shared/src/browser.ts'];

/** For a hook that builds. The bundler takes a minute alone, and several beside other tests. */
export const BUILD_TIMEOUT = 600_000;

/** Builds the test portal's frontend with Backstage's own bundler, unless its sources are as they were last time. */
export async function buildApp(): Promise<void> {
  await exclusively(STAMP, async () => {
    const digest = await digestOfSources();
    if (existsSync(STAMP) && (await readFile(STAMP, 'utf8')) === digest) return;
    // With CI set, the bundler fails on the warnings of Backstage's own packages.
    const npm = execa({ cwd: ROOT, env: { CI: 'false', npm_config_update_notifier: 'false' } });
    await Promise.all(['shared', 'backstage-plugin'].map((workspace) => npm`npm run build -w ${workspace}`));
    await npm`npm run build -w app`;
    await writeFile(STAMP, digest);
  });
}

async function digestOfSources(): Promise<string> {
  const listings = FOLDERS.map((folder) => readdir(join(ROOT, folder), { recursive: true, withFileTypes: true }));
  const found = (await Promise.all(listings)).flat().filter((entry) => entry.isFile());
  const paths = [
    ...FILES.map((file) => join(ROOT, file)),
    ...found.map(({ parentPath, name }) => join(parentPath, name)),
  ];
  const hash = createHash('sha256');
  for (const path of paths.sort()) hash.update(path).update(await readFile(path));
  return hash.digest('hex');
}

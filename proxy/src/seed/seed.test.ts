import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { writeFiles } from '../../../test/harness/slipway.ts';
import { folderWith } from '../../../test/sources/folder.ts';
import { PART_SUFFIX } from '../../../shared/src/model/seed.ts';
import { SEED_PROGRAM } from '../../../shared/src/plan/seed-program.generated.ts';

function contentOf(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((file) => [relative(folder, file), readFileSync(file, 'utf8')]));
}

function volume(action: string, present = {}) {
  const [to, record] = [folderWith(present), folderWith({})];
  const run = (from: string, more = {}) => {
    const step = {
      action,
      from: action === 'checkout' ? [from] : from,
      to,
      record,
      group: process.getgid!(),
      imageName: 'shop',
      ...more,
    };
    execFileSync(process.execPath, ['-e', SEED_PROGRAM, JSON.stringify([step])]);
    return contentOf(to);
  };
  return { to, record, run, seed: (files, more = {}) => run(folderWith(files), more) };
}

describe("a volume with the repository's files", () => {
  test('follows the commits, and leaves alone what the application wrote or changed', () => {
    const { to, seed } = volume('checkout');
    seed({ changed: '1', 'old/dropped': '1', edited: '1', deleted: '1', 'edited-then-dropped': '1' });
    writeFiles(to, { upload: 'own', edited: 'own', 'edited-then-dropped': 'own' });
    rmSync(join(to, 'deleted'));
    expect(seed({ changed: '2', edited: '1', deleted: '1', 'run.sh': '#!' })).toEqual({
      changed: '2',
      edited: 'own',
      'edited-then-dropped': 'own',
      upload: 'own',
      'run.sh': '#!',
    });
    expect(readdirSync(to)).not.toContain('old');
    expect(statSync(join(to, 'run.sh')).mode & 0o777).toBe(0o775);
  });

  test("sets aside what is in a committed file's way", () => {
    const { record, seed } = volume('checkout', { same: 'a', 'now-file/inner': 'b', 'now-folder': 'c' });
    const committed = { same: '1', 'now-file': '1', 'now-folder/inner': '1' };
    expect(seed(committed)).toEqual(committed);
    expect(Object.values(contentOf(join(record, 'replaced'))).sort()).toEqual(['a', 'b', 'c']);
  });

  test('joins the parts of a large file', () => {
    const parts = { [`film${PART_SUFFIX}001`]: 'b', [`film${PART_SUFFIX}000`]: 'a' };
    expect(volume('checkout').seed(parts)).toEqual({ film: 'ab' });
  });

  test('takes over its content from the volume of the folder above it', () => {
    const outer = folderWith({ 'uploads/2027/photo': 'own', other: 'own' });
    expect(volume('checkout').seed({}, { movedFrom: join(outer, 'uploads') })).toEqual({ '2027/photo': 'own' });
    expect(contentOf(outer)).toEqual({ other: 'own' });
  });
});

describe("a volume with the image's files", () => {
  test('gets them with their links, empty folders and modes', () => {
    const { to, run } = volume('image');
    const from = folderWith({ 'bin/run': '#!' });
    symlinkSync('bin/run', join(from, 'link'));
    mkdirSync(join(from, 'cache'), { mode: 0o700 });
    expect(run(from)).toEqual({ 'bin/run': '#!' });
    expect(readlinkSync(join(to, 'link'))).toBe('bin/run');
    expect(['cache', 'bin/run'].map((name) => statSync(join(to, name)).mode & 0o777)).toEqual([0o700, 0o755]);
  });

  test('is left alone if it has files already, or the image has no such folder', () => {
    expect(volume('image', { upload: 'own' }).seed({ index: '1' })).toEqual({ upload: 'own' });
    expect(volume('image').run('/no/such/folder')).toEqual({});
  });

  test('follows its own image, until the application changes one of those files', () => {
    const { to, seed } = volume('image');
    seed({ index: '1', table: '1', old: '1' });
    writeFiles(to, { upload: 'own' });
    expect(seed({ welcome: '1' }, { imageName: 'nginx' })).not.toHaveProperty('welcome');
    expect(seed({ index: '2', table: '2', upload: '2' })).toEqual({ index: '2', table: '2', upload: 'own' });
    writeFiles(to, { table: 'own' });
    expect(seed({ index: '3', table: '3' })).toEqual({ index: '2', table: 'own', upload: 'own' });
  });
});

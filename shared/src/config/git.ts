import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';

/**
 * The files that Git ignores below a folder, relative to it. A folder that is ignored whole ends in a slash. There are
 * none outside a Git repository, or without Git.
 */
export async function ignoredByGit(folder: string, files: string[] = []): Promise<string[]> {
  let top = folder;
  while (!existsSync(path.join(top, '.git'))) {
    if (top === path.dirname(top)) return [];
    top = path.dirname(top);
  }
  // Left to search, Git could take a folder of the checkout for a repository, and obey the config in it.
  const repository = [`--git-dir=${path.join(top, '.git')}`, `--work-tree=${top}`, '--literal-pathspecs'];
  const query = [
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    '--exclude-standard',
    ...(files.length ? [] : ['--directory']),
  ];
  const options = { cwd: folder, maxBuffer: 64 * 1024 * 1024 };
  return promisify(execFile)('git', [...repository, ...query, '--', ...files], options).then(
    ({ stdout }) => stdout.split('\0').filter(Boolean),
    () => [],
  );
}

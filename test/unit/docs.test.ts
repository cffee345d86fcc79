import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { targetOf } from '../../shared/src/kube/names.ts';
import { readDocument } from '../../shared/src/config/document.ts';
import { loadSpec, readConfig } from '../../shared/src/sources/spec.ts';
import { unpackRelease } from '../fixtures/release/release.ts';

const release = unpackRelease();
const root = join(import.meta.dirname, '../..');
const read = (file) => readFileSync(join(root, file), 'utf8');
const pages = globSync(['*.md', '*/README.md', 'docs/*.md', 'examples/**/*.md'], { cwd: root });
const identity = { repo: 'acme/shop', pr: 12 };
const target = targetOf({ systemNamespace: 'slipway-system' }, identity);

/** A request with a value for each variable and secret that the text uses. */
function requestFor(text, directory = root) {
  const valuesOf = (group) =>
    Object.fromEntries(
      [...text.matchAll(new RegExp(`\\{\\{ *${group}\\.([-\\w]+)`, 'g'))].map(([, name]) => [name, '1']),
    );
  const defaults = readDocument(text, '').value?.vars ?? {};
  const commit = { sha: 'a'.repeat(40), branch: 'topic', title: 'A title' };
  return {
    identity,
    commit,
    directory,
    vars: Object.fromEntries(Object.entries(valuesOf('vars')).filter(([name]) => !(name in defaults))),
    secrets: valuesOf('secrets'),
  };
}

describe('every config in the docs loads', () => {
  const blocks = pages.flatMap((page) =>
    [...read(page).matchAll(/^```yaml\n(# slipway\.yaml[^]*?)^```/gm)].map(([, text]) => [page, text]),
  );
  test.each(blocks)('%s, block %#', (page, text) => {
    expect(readConfig(readDocument(text, page), requestFor(text), target)).toHaveProperty('engines');
  });
});

test.each(globSync('examples/**/slipway.yaml', { cwd: root }))('%s loads with its files', async (file) => {
  const { engines, sources } = await loadSpec(requestFor(read(file), join(root, dirname(file))), target);
  expect(Object.keys(engines).length + sources.length).toBeGreaterThan(0);
});

test.each(pages)('the links of %s lead to files', (page) => {
  const links = [...read(page).matchAll(/\]\((?!\w+:|#)([^)#\s]+)/g)].map(([, link]) => link);
  expect(links.filter((link) => !existsSync(join(root, dirname(page), link)))).toEqual([]);
});

test("the CLI has every command of 0.1.0's manual, with every flag", () => {
  const [before, now] = [release, root].map((folder) => {
    const sections = readFileSync(join(folder, 'docs/cli.md'), 'utf8').split(/^### `/m);
    return sections.flatMap((section) => {
      const [command = 'any command'] = /^slipway( \w+)+/.exec(section) ?? [];
      return [command, ...[...section.matchAll(/^\| `(?:-\w, )?(--[-\w]+)/gm)].map(([, flag]) => `${command} ${flag}`)];
    });
  });
  expect(before).toContain('slipway up --config');
  expect(before.filter((usage) => !now.includes(usage))).toEqual([]);
});

test("the chart sources in 0.1.0's manual load", () => {
  const [, text] = /^```yaml\n(sources:[^]*?)^```/m.exec(readFileSync(join(release, 'docs/sources.md'), 'utf8'));
  expect(readConfig(readDocument(text, ''), requestFor(text), target).sources).toHaveLength(2);
});

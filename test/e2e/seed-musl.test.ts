import { cpSync, globSync, mkdirSync, readdirSync } from 'node:fs';
import { machine } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { lendNode } from '../../proxy/src/seed/lend-node.ts';
import { lentNodeCommand } from '../../shared/src/model/seed.ts';
import { ensureMusl } from '../cluster/tools.ts';
import { folderWith } from '../sources/folder.ts';

// No package has a Node.js for musl. This stand-in is linked as that of node:24-alpine is, and lists its shared objects
// with the call that Node.js makes for its report.
const SOURCES = {
  'library.c': 'int library(void) { return 0; }',
  'node.c': `
    struct object { unsigned long address; const char *name; };
    int puts(const char *), dl_iterate_phdr(void *, void *), library(void);
    static int print(struct object *each) { puts(each->name); return 0; }
    int main(void) { dl_iterate_phdr(print, 0); return library(); }`,
};

async function buildStandIn() {
  const [musl, cwd, triple] = [await ensureMusl(), folderWith(SOURCES), `${machine()}-linux-musl`];
  const [node, loader] = [join(cwd, 'node'), join(cwd, `ld-musl-${machine()}.so.1`)];
  const [libc] = globSync(join(musl, `{,usr/}lib/${triple}/libc.so`));
  cpSync(libc, loader, { dereference: true });
  const run = execa({ cwd, env: { LD_SO: loader, LD_LIBRARY_PATH: cwd } });
  const [tcc, start] = [join(musl, 'usr/bin/tcc'), join(musl, `usr/lib/${triple}/crt1.o`)];
  await run`${tcc} -nostdlib -shared -Wl,-soname=libstdc++.so.6 -o libstdc++.so.6 library.c`;
  await run`${tcc} -nostdlib -o node ${start} node.c libstdc++.so.6 ${libc}`;
  return { node, sharedObjects: (await run`${node}`).stdout.split('\n') };
}

test.each([
  ['no files at all', {}],
  ['libraries of the same names', { 'usr/lib/libstdc++.so.6': 'other', 'lib/libc.so': 'other' }],
  ['a search path for musl', { [`etc/ld-musl-${machine()}.path`]: '/own', 'own/libstdc++.so.6': 'other' }],
])('a program for musl that is lent runs in an image with %s', async (_, files) => {
  const { node, sharedObjects } = await buildStandIn();
  const image = folderWith(files);
  mkdirSync(join(image, 'lent'));
  lendNode(node, sharedObjects, join(image, 'lent'));
  expect(readdirSync(join(image, 'lent')).sort()).toEqual(['libstdc++.so.6', 'loader', 'node']);
  const { stdout } = await execa('/usr/sbin/chroot', [image, ...lentNodeCommand('/lent')]);
  expect(stdout).toContain('/lent/libstdc++.so.6');
});

import { copyFileSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import { lentNodeCommand } from '../../../shared/src/model/seed.ts';

/** Such as ld-musl-x86_64.so.1, ld-linux-aarch64.so.1 and ld64.so.2. */
const LOADER = /^ld(64)?[-.]/;

/**
 * Copies Node.js with its own loader and libraries. It then needs nothing of the image that it runs in, which may have
 * another C library or none.
 */
export function lendNode(node: string, sharedObjects: string[], to: string): void {
  // musl lists the program itself too, and the kernel's own library has no file.
  const libraries = sharedObjects.filter((file) => isAbsolute(file) && /\.so\b/.test(basename(file)));
  const loader = libraries.find((file) => LOADER.test(basename(file)));
  if (!loader)
    throw new Error(`${node} is linked statically. Give "slipway install --node-image" an official Node.js image.`);
  const [lentLoader] = lentNodeCommand(to);
  copyFileSync(node, join(to, 'node'));
  for (const file of libraries) copyFileSync(file, file === loader ? lentLoader : join(to, basename(file)));
}

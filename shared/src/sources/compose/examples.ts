import path from 'node:path';
import type { Checkout } from '../../config/checkout.ts';
import { isOutside } from './file.ts';

/** In order of preference. */
const EXAMPLE_WORDS = ['example', 'sample', 'template', 'dist', 'default', 'defaults', 'tmpl', 'tpl'];

function wordsOf(name: string): string[] {
  return name.toLowerCase().split(/[-_.]/).filter(Boolean);
}

async function namesBeside(checkout: Checkout, file: string): Promise<string[]> {
  const folder = path.posix.dirname(file);
  if (isOutside(file) || !(await checkout.locate(folder)) || !(await checkout.entry(folder)).isFolder) return [];
  return (await checkout.list(folder)).sort();
}

/** The file that a developer would copy to make this one: `.env.example` or `example.env` for `.env`. */
export async function findExample(checkout: Checkout, file: string): Promise<string | undefined> {
  const names = await namesBeside(checkout, file);
  const wanted = wordsOf(path.posix.basename(file)).join();
  for (const marker of EXAMPLE_WORDS) {
    for (const name of names) {
      const words = wordsOf(name);
      if (!words.includes(marker) || words.filter((word) => word !== marker).join() !== wanted) continue;
      const example = path.posix.join(path.posix.dirname(file), name);
      if (!(await checkout.entry(example)).isFolder) return example;
    }
  }
  return undefined;
}

/** Examples of `.env` for one purpose each, such as `.env.docker.example`. */
export async function findEnvVariants(checkout: Checkout, file: string): Promise<string[]> {
  const names = await namesBeside(checkout, file);
  const isVariant = (words: string[]): boolean =>
    words.includes('env') &&
    words.some((word) => EXAMPLE_WORDS.includes(word)) &&
    !words.some((word) => /^(test|ci|prod)/.test(word));
  return names
    .filter((name) => isVariant(wordsOf(name)))
    .map((name) => path.posix.join(path.posix.dirname(file), name));
}

import path from 'node:path';
import type { Checkout } from '../config/checkout.ts';

/** In Compose's own order of preference. */
const COMPOSE_FILES = ['compose.yaml', 'compose.yml', 'docker-compose.yml', 'docker-compose.yaml'];
const OVERRIDE_FILES = COMPOSE_FILES.map((name) => name.replace('.', '.override.'));

/** The files that `docker compose` would read in a folder, by name. */
export async function findComposeFiles(checkout: Checkout, folder: string): Promise<string[]> {
  const first = async (names: string[]): Promise<string[]> => {
    const found = await Promise.all(names.map((name) => checkout.locate(path.posix.join(folder, name))));
    return names.filter((_, index) => found[index]).slice(0, 1);
  };
  const main = await first(COMPOSE_FILES);
  return main.length ? [...main, ...(await first(OVERRIDE_FILES))] : [];
}

/** The `sources` of a repository that has no config. `named` is a Compose file that was given as the config. */
export async function discoverSources(
  checkout: Checkout,
  named?: string,
): Promise<{ compose: string[] }[] | undefined> {
  if (named) return [{ compose: [path.posix.basename(named)] }];
  return (await findComposeFiles(checkout, '.')).length ? [{ compose: ['.'] }] : undefined;
}

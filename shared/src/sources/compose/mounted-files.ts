import path from 'node:path';
import { digest, slugOf } from '../../kube/names.ts';
import { TooLargeError } from '../../config/checkout.ts';
import type { CheckoutSeed, Mount } from '../../config/engine.ts';
import { contains, readMount } from '../../config/mounts.ts';
import type { BindMount } from './bind-mounts.ts';
import type { Storage } from './volumes.ts';

/** Such a file often holds secrets, so it travels in a Secret, and never through the registry. */
const ENV_FILE = /^\.env($|\.(?!.*(example|sample|template|dist)$))/;

/**
 * The files that a bind mount shows, less those below the paths in `without`. What is too large for ConfigMaps is
 * pushed to the registry as an image of one layer, whose build is added to `storage`.
 */
export async function mountedFiles(
  storage: Storage,
  bind: BindMount,
  without: string[] = [],
): Promise<Pick<CheckoutSeed, 'files' | 'layer'>> {
  const { translation, source, example, exists } = bind;
  const { checkout, service, note } = translation;
  if (!exists) return { files: { folder: {} } };
  const inner = without.map((other) => path.posix.relative(source, other));
  try {
    const files = await readMount(checkout, example ?? source, service.origins.volumes);
    for (const [file, content] of Object.entries('folder' in files ? files.folder : { [example ?? source]: files }))
      if (ENV_FILE.test(path.posix.basename(file))) content.secret = true;
    if (!('folder' in files)) return { files };
    const own = Object.entries(files.folder).filter(([file]) => !inner.some((folder) => contains(folder, file)));
    return { files: { folder: Object.fromEntries(own) } };
  } catch (error) {
    if (!(error instanceof TooLargeError) || example) throw error;
  }

  const layer = `files-${slugOf(source, 40) || 'root'}-${digest(source, 4)}`;
  const envFiles = await envFilesIn(bind);
  const copied = bind.isFolder ? ['.', '/files/'] : [path.posix.basename(source), '/files/file'];
  storage.builds[layer] = {
    context: bind.isFolder ? source : path.posix.dirname(source),
    dockerfile: '',
    inlineDockerfile: `FROM scratch\nCOPY ${JSON.stringify(copied)}\n`,
    ignorePatterns: [...inner, ...Object.keys(envFiles)].map((name) => name.replace(/[*?[\]\\!#]/g, '\\$&')),
    args: {},
    secrets: {},
    contexts: {},
    origin: service.origins.volumes,
  };
  note(`${source} is too large for ConfigMaps, so it goes through the registry as the image ${layer}.`);
  return { files: { folder: envFiles }, layer };
}

async function envFilesIn({
  translation: { checkout },
  source,
  isFolder,
}: BindMount): Promise<Extract<Mount, { folder: unknown }>['folder']> {
  const names = isFolder ? (await checkout.list(source)).filter((name) => ENV_FILE.test(name)) : [];
  const mounts = await Promise.all(
    names.map(async (name) => [name, await checkout.entry(path.posix.join(source, name))] as const),
  );
  const files = mounts.filter(([, entry]) => !entry.isFolder);
  return Object.fromEntries(
    await Promise.all(
      files.map(async ([name, { file }]) => [
        name,
        { content: await checkout.bytes(file), executable: false, secret: true },
      ]),
    ),
  );
}

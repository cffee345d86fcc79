import { createHash, randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { link, mkdir, mkdtemp, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { execa } from 'execa';
import { paths } from './layout.ts';

/** What the repositories under local.test/private/ ask for. */
export const privateRegistry = { server: 'local.test', username: 'puller', password: 'local-test-only' };

interface Descriptor {
  mediaType: string;
  digest: string;
  size: number;
}

interface Manifest {
  config: Descriptor;
  layers: Descriptor[];
}

export interface Image {
  layers: Descriptor[];
  config: {
    Env?: string[];
    Entrypoint?: string[];
    Cmd?: string[];
    WorkingDir?: string;
    User?: string;
    StopSignal?: string;
    ExposedPorts?: Record<string, object>;
    Volumes?: Record<string, object>;
    Healthcheck?: { Test: string[]; Interval?: number };
    OnBuild?: string[];
  };
}

async function storeBlob(kind: string, write: (file: string) => Promise<unknown>): Promise<Descriptor> {
  await mkdir(paths.blobs, { recursive: true });
  const file = join(paths.blobs, randomUUID());
  await write(file);
  const hash = createHash('sha256');
  await pipeline(createReadStream(file, { highWaterMark: 2 ** 20 }), hash);
  const blob = {
    mediaType: `application/vnd.oci.image.${kind}`,
    digest: `sha256:${hash.digest('hex')}`,
    size: (await stat(file)).size,
  };
  await rename(file, join(paths.blobs, blob.digest));
  return blob;
}

/** Makes a layer of what `fill` puts in an empty folder. The same files give the same digest. */
export async function buildLayer(fill: (root: string) => Promise<void>): Promise<Descriptor> {
  const root = await mkdtemp(join(paths.cache, 'layer-'));
  try {
    await fill(root);
    const options = ['--sort=name', '--mtime=@0', '--numeric-owner', '--mode=a+rX'];
    return await storeBlob('layer.v1.tar', (file) => execa('tar', [...options, '-C', root, '-cf', file, '.']));
  } finally {
    await rm(root, { recursive: true });
  }
}

function tagFile(name: string): string {
  const reference = /^local\.test\/([a-z\d._/-]+:[\w.-]+)$/.exec(name)?.[1];
  if (!reference) throw new Error(`"${name}" is not an image of the local registry. Name it local.test/NAME:TAG.`);
  return join(paths.state, 'tags', encodeURIComponent(reference));
}

/** Writes straight into that registry's storage, where a hard link costs nothing and a push would copy each layer. */
async function linkIntoOpenRegistry(name: string, digest: string): Promise<void> {
  const [repository = '', tag] = name.replace('local.test/', '').split(':');
  const storage = join(paths.state, 'registry/docker/registry/v2');
  const point = async (folder: string, to: string): Promise<void> => {
    await mkdir(join(storage, 'repositories', repository, folder), { recursive: true });
    await writeFile(join(storage, 'repositories', repository, folder, 'link'), to);
  };
  const { config, layers } = JSON.parse(await readFile(join(paths.blobs, digest), 'utf8')) as Manifest;
  for (const blob of [digest, config.digest, ...layers.map((layer) => layer.digest)]) {
    const hash = blob.replace('sha256:', '');
    const data = join(storage, 'blobs/sha256', hash.slice(0, 2), hash, 'data');
    await mkdir(dirname(data), { recursive: true });
    await link(join(paths.blobs, blob), data).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'EEXIST') throw error;
    });
    await point(`${blob === digest ? '_manifests/revisions' : '_layers'}/sha256/${hash}`, blob);
  }
  await point(`_manifests/tags/${tag}/current`, digest);
}

async function setTag(name: string, digest: string): Promise<string> {
  const file = tagFile(name);
  const draft = join(paths.state, randomUUID());
  await mkdir(join(paths.state, 'tags'), { recursive: true });
  await writeFile(draft, digest);
  await rename(draft, file);
  if (!name.includes('/private/')) await linkIntoOpenRegistry(name, digest);
  return digest;
}

/** Publishes an image in the cluster's registry, and returns its digest. */
export async function pushImage(name: string, { layers, config }: Image): Promise<string> {
  const storeJson = (kind: string, value: object): Promise<Descriptor> =>
    storeBlob(`${kind}.v1+json`, (file) => writeFile(file, JSON.stringify(value)));
  const manifest = await storeJson('manifest', {
    schemaVersion: 2,
    mediaType: 'application/vnd.oci.image.manifest.v1+json',
    layers,
    config: await storeJson('config', {
      os: 'linux',
      architecture: process.arch === 'x64' ? 'amd64' : process.arch,
      config,
      history: layers.map(() => ({ created_by: 'the local cluster' })),
      rootfs: { type: 'layers', diff_ids: layers.map((layer) => layer.digest) },
    }),
  });
  return setTag(name, manifest.digest);
}

/** Gives an image of the registry another name, and returns its digest. */
export async function tagImage(source: string, target: string): Promise<string> {
  return setTag(target, await readFile(tagFile(source), 'utf8'));
}

export async function readImage(name: string): Promise<Image> {
  const readJson = async <T>(digest: string): Promise<T> =>
    JSON.parse(await readFile(join(paths.blobs, digest), 'utf8')) as T;
  const manifest = await readJson<Manifest>(await readFile(tagFile(name), 'utf8'));
  return { layers: manifest.layers, config: (await readJson<Pick<Image, 'config'>>(manifest.config.digest)).config };
}

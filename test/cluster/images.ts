import { existsSync } from 'node:fs';
import { chmod, chown, cp, mkdir, readdir, readFile, stat, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join, normalize } from 'node:path';
import { execa } from 'execa';
import { paths } from './layout.ts';
import { buildLayer, type Image, pushImage, readImage } from './registry.ts';
import { cached } from './tools.ts';

export const images = {
  busybox: 'local.test/busybox:1',
  node: 'local.test/node:24',
  redis: 'local.test/redis:7',
  postgres: 'local.test/postgres:17',
  traefik: 'local.test/traefik:3',
};

const PATH = 'PATH=/usr/local/bin:/usr/bin:/bin';
const USERS = { root: 0, node: 1000, postgres: 999, redis: 998, nobody: 65534 };
const conda = (path: string): string => join(paths.conda, path);

/** Files that start with #! are made executable. */
async function addFiles(root: string, files: Record<string, string | Uint8Array>): Promise<void> {
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), content, {
      mode: Buffer.from(content.slice(0, 2)).toString() === '#!' ? 0o755 : 0o644,
    });
  }
}

async function addFolder(root: string, path: string, owner: number, mode: number): Promise<void> {
  await mkdir(join(root, path), { recursive: true });
  await chown(join(root, path), owner, owner);
  await chmod(join(root, path), mode);
}

/** A layer with a file under /tmp, as from a cache there, would otherwise make that folder root's alone. */
function keepTmpWritable(root: string): Promise<void> {
  return addFolder(root, 'tmp', 0, 0o1777);
}

/** Everything keeps the path that it has on the host, which is where the programs look for their libraries and data. */
async function addPrograms(root: string, programs: string[], data: string[] = []): Promise<void> {
  const { stdout } = await execa('ldd', [...programs, '/bin/sh'], { reject: false });
  const libraries = [...stdout.matchAll(/(\/\S+) \(0x/g)].map(([, path = '']) => normalize(path));
  for (const path of new Set([...programs, ...libraries, ...data])) {
    await cp(path, join(root, path), { recursive: true, dereference: true });
  }
  await keepTmpWritable(root);
  await mkdir(join(root, 'usr/local/bin'), { recursive: true });
  for (const program of programs) await symlink(program, join(root, 'usr/local/bin', basename(program)));
}

async function addBusybox(root: string): Promise<void> {
  const busybox =
    ['bin', 'usr/bin'].map((folder) => join(paths.debian, folder, 'busybox')).find(existsSync) ?? 'busybox';
  await cp(busybox, join(root, 'bin/busybox'));
  const { stdout: applets } = await execa(busybox, ['--list'], { lines: true });
  await Promise.all(
    applets.filter((name) => name !== 'busybox').map((name) => symlink('busybox', join(root, 'bin', name))),
  );
  await addFolder(root, 'usr/bin', 0, 0o755);
  await symlink('/bin/busybox', join(root, 'usr/bin/env'));
  await addFolder(root, 'tmp', 0, 0o1777);
  const users = Object.entries(USERS);
  await addFiles(root, {
    'etc/passwd': users.map(([name, id]) => `${name}:x:${id}:${id}::/tmp:/bin/sh\n`).join(''),
    'etc/group': users.map(([name, id]) => `${name}:x:${id}:\n`).join(''),
  });
}

async function addRedis(root: string): Promise<void> {
  await addPrograms(root, [conda('bin/redis-server'), conda('bin/redis-cli')]);
  await addFolder(root, 'data', USERS.redis, 0o777);
  await addFiles(root, {
    'usr/local/bin/docker-entrypoint.sh': `#!/bin/sh
case $1 in -* | *.conf) set -- redis-server "$@" ;; esac
[ "$1" != redis-server ] || set -- "$@" --protected-mode no
exec "$@"
`,
  });
}

async function addPostgres(root: string): Promise<void> {
  const programs = ['postgres', 'initdb', 'pg_ctl', 'psql', 'pg_isready', 'createdb', 'pg_dump'];
  const modules = ['plpgsql', 'dict_snowball', 'pgcrypto'].map((name) => `lib/${name}.so`);
  const shared = (await readdir(conda('share'))).filter((name) =>
    /^(postgres|pg_|system_|information_schema|snowball|sql_features|extension|timezone|tsearch_data|zoneinfo)/.test(
      name,
    ),
  );
  await addPrograms(
    root,
    programs.map((name) => conda(`bin/${name}`)),
    [...modules, ...shared.map((name) => `share/${name}`)].map(conda),
  );
  await addFolder(root, 'var/lib/postgresql/data', USERS.postgres, 0o700);
  await addFiles(root, {
    'usr/local/bin/docker-entrypoint.sh': await readFile(join(import.meta.dirname, 'files/postgres-entrypoint.sh')),
  });
}

async function buildImages(): Promise<Record<string, Image>> {
  const [busybox, node, redis, postgres, traefik] = await Promise.all([
    buildLayer(addBusybox),
    buildLayer((root) => addPrograms(root, [join(paths.bin, 'node')])),
    buildLayer(addRedis),
    buildLayer(addPostgres),
    buildLayer((root) => addPrograms(root, [conda('bin/traefik')])),
  ]);
  const server = { Env: [PATH], Entrypoint: ['docker-entrypoint.sh'] };
  return {
    'local.test/pause:1': { layers: [busybox], config: { Entrypoint: ['/bin/sleep', '2147483647'] } },
    [images.busybox]: { layers: [busybox], config: { Env: [PATH], Cmd: ['sh'] } },
    [images.node]: { layers: [busybox, node], config: { Env: [PATH], Cmd: ['node'] } },
    [images.redis]: {
      layers: [busybox, redis],
      config: {
        ...server,
        Cmd: ['redis-server'],
        WorkingDir: '/data',
        ExposedPorts: { '6379/tcp': {} },
        Volumes: { '/data': {} },
      },
    },
    [images.postgres]: {
      layers: [busybox, postgres],
      config: {
        ...server,
        Env: [PATH, 'PGDATA=/var/lib/postgresql/data'],
        Cmd: ['postgres'],
        StopSignal: 'SIGINT',
        ExposedPorts: { '5432/tcp': {} },
        Volumes: { '/var/lib/postgresql/data': {} },
      },
    },
    [images.traefik]: { layers: [busybox, traefik], config: { Env: [PATH], Entrypoint: ['traefik'] } },
  };
}

/** Builds the stock images, unless the cache has them from the same recipes and programs, and publishes them. */
export async function pushStockImages(): Promise<void> {
  const folder = join(paths.cache, 'images');
  const index = join(folder, 'index.json');
  const recipe = await Promise.all([
    ...['images.ts', 'files/postgres-entrypoint.sh'].map((file) => readFile(join(import.meta.dirname, file), 'utf8')),
    ...[paths.conda, paths.debian, paths.bin].map(async (tools) => (await stat(join(tools, '.recipe'))).mtimeMs),
  ]);
  await cached(folder, recipe, async () => addFiles(folder, { 'index.json': JSON.stringify(await buildImages()) }));
  const built = JSON.parse(await readFile(index, 'utf8')) as Record<string, Image>;
  await Promise.all(Object.entries(built).map(([name, image]) => pushImage(name, image)));
}

interface ImageRecipe {
  from?: string;
  files?: Record<string, string | Uint8Array>;
  config?: Image['config'];
}

/** Publishes `name` as a base image (busybox by default) plus some files, and returns its digest. */
export async function importImage(
  name: string,
  { from = images.busybox, files = {}, config }: ImageRecipe = {},
): Promise<string> {
  const [base, layer] = await Promise.all([
    readImage(from),
    buildLayer((root) => addFiles(root, files).then(() => keepTmpWritable(root))),
  ]);
  const Env = [...(base.config.Env ?? []), ...(config?.Env ?? [])];
  return pushImage(name, { layers: [...base.layers, layer], config: { ...base.config, ...config, Env } });
}

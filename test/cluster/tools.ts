import { existsSync } from 'node:fs';
import { copyFile, mkdir, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { machine } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { paths } from './layout.ts';
import { findProgram, requireProgram } from './prerequisites.ts';
import { exclusively } from './waiting.ts';

const CONDA_PACKAGES = [
  'kubernetes-server=1.34.3',
  'kubernetes-node=1.34.3',
  'kubernetes-client=1.34.3',
  'coredns',
  'traefik=3.7',
  'kubernetes-helm=4',
  'kustomize=5',
  'docker-compose',
  'grpcurl',
  'act',
  'actionlint',
  'postgresql=17',
  'redis-server=7',
  'openssl',
];
const DEBIAN_PACKAGES = [
  'containerd',
  'runc',
  'containernetworking-plugins',
  'etcd-server',
  'busybox-static',
  'iptables',
  'iproute2',
];
/** Unpacked apart from the rest, so that the containerd which Docker's package brings along stays out of the way. */
const BUILDER_PACKAGES = ['docker.io', 'docker-registry'];
const BUILDX_PACKAGES = ['docker-buildx'];
const CLIENTS = [
  'kubectl',
  'helm',
  'kustomize',
  'docker-compose',
  'grpcurl',
  'act',
  'actionlint',
  'psql',
  'redis-cli',
  'traefik',
  'openssl',
];

/** Fills a folder of the cache once per recipe. The stamp comes last, so an interrupted download is redone. */
export async function cached(folder: string, recipe: unknown, fill: () => Promise<void>): Promise<void> {
  const stamp = join(folder, '.recipe');
  await exclusively(folder, async () => {
    if (existsSync(stamp) && (await readFile(stamp, 'utf8')) === JSON.stringify(recipe)) return;
    await rm(folder, { recursive: true, force: true });
    await mkdir(paths.cache, { recursive: true });
    await fill();
    await writeFile(stamp, JSON.stringify(recipe));
  });
}

async function createCondaPrefix(prefix: string, packages: string[]): Promise<void> {
  requireProgram(
    'micromamba',
    'Install it: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html',
  );
  console.error(`Downloading ${packages.join(', ')} from conda-forge into ${prefix}`);
  const root = `${prefix}-mamba`;
  // micromamba lists every prefix in ~/.conda, so it gets a home of its own.
  await execa(
    'micromamba',
    ['create', '-qy', '-r', root, '-p', prefix, '--override-channels', '-c', 'conda-forge', ...packages],
    {
      env: { HOME: root },
    },
  );
  await rm(root, { recursive: true });
}

/** Installing containerd could displace the user's Docker, so the packages are only unpacked. */
async function unpackDebianPackages(folder: string, packages: string[]): Promise<void> {
  requireProgram('apt-get', 'It takes containerd and etcd from the packages of Debian or Ubuntu.');
  console.error(`Unpacking ${packages.join(', ')} into ${folder} (nothing is installed)`);
  const apt = join(folder, 'apt');
  await Promise.all(['lists', 'archives'].map((name) => mkdir(join(apt, name, 'partial'), { recursive: true })));
  const options = [`Dir::State::Lists=${apt}/lists`, `Dir::Cache=${apt}`, 'Debug::NoLocking=1'].flatMap((option) => [
    '-o',
    option,
  ]);
  await execa('apt-get', [...options, 'update']);
  await execa('apt-get', [
    ...options,
    'install',
    '-y',
    '--download-only',
    '--reinstall',
    '--no-install-recommends',
    ...packages,
  ]);
  const archives = (await readdir(join(apt, 'archives'))).filter((name) => name.endsWith('.deb'));
  await Promise.all(archives.map((name) => execa('dpkg-deb', ['-x', join(apt, 'archives', name), folder])));
  await rm(apt, { recursive: true });
}

async function unpackNodePackages(): Promise<void> {
  await unpackDebianPackages(paths.debian, DEBIAN_PACKAGES);
  for (const name of ['iptables', 'iptables-save', 'iptables-restore']) {
    await symlink('xtables-nft-multi', join(paths.debian, 'usr/sbin', name));
  }
}

async function linkClients(): Promise<void> {
  await mkdir(paths.bin);
  await Promise.all(CLIENTS.map((name) => symlink(`../conda/bin/${name}`, join(paths.bin, name))));
  await copyFile(process.execPath, join(paths.bin, 'node'));
}

/** Docker looks for its plugins in the user's home folder, which is not ours to change. */
async function writeDockerCommand(): Promise<void> {
  const file = join(paths.bin, 'docker');
  const script = `#!/bin/sh
[ "$1" != buildx ] || { shift; exec '${paths.buildx}/bin/docker-buildx' "$@"; }
exec '${paths.builder}/usr/bin/docker' "$@"
`;
  if (!existsSync(file)) await writeFile(file, script, { mode: 0o755 });
}

export async function ensureTools(): Promise<void> {
  await Promise.all([
    cached(paths.conda, CONDA_PACKAGES, () => createCondaPrefix(paths.conda, CONDA_PACKAGES)),
    cached(paths.debian, DEBIAN_PACKAGES, unpackNodePackages),
    cached(paths.builder, BUILDER_PACKAGES, () => unpackDebianPackages(paths.builder, BUILDER_PACKAGES)),
    cached(paths.buildx, BUILDX_PACKAGES, () => createCondaPrefix(paths.buildx, BUILDX_PACKAGES)),
    cached(paths.bin, [CLIENTS, process.versions.node.split('.')[0]], linkClients),
  ]);
  await writeDockerCommand();
}

/** The environment in which the unpacked programs find each other and their libraries. */
export function toolEnvironment(cache: string): Record<string, string> {
  const under = (folders: string[]): string => folders.map((folder) => join(cache, folder)).join(':');
  const libraries = `lib/${machine()}-linux-gnu`;
  return {
    PATH: `${under(['bin', 'debian/bin', 'debian/usr/bin', 'debian/usr/sbin'])}:/usr/sbin:/usr/bin:/sbin:/bin:${under(['conda/bin'])}`,
    LD_LIBRARY_PATH: under([`debian/${libraries}`, `debian/usr/${libraries}`]),
    XTABLES_LIBDIR: under([`debian/usr/${libraries}/xtables`]),
  };
}

/** Returns the folder in which musl and a small C compiler are unpacked. */
export async function ensureMusl(): Promise<string> {
  const [folder, packages] = [join(paths.cache, 'musl'), ['musl', 'musl-dev', 'tcc']];
  await cached(folder, packages, () => unpackDebianPackages(folder, packages));
  return folder;
}

/** Returns the browser's path. Chromium is the one package that gets installed, and only if there is none. */
export async function ensureChromium(): Promise<string> {
  return exclusively('chromium', async () => {
    const found = process.env.SLIPWAY_TEST_CHROMIUM || findProgram('chromium');
    if (found) return found;
    if (process.getuid?.() !== 0) {
      throw new Error('The browser tests need Chromium. Install it, or set SLIPWAY_TEST_CHROMIUM to its path.');
    }
    console.error('Installing the system packages chromium and fonts-liberation, for the browser tests');
    const apt = execa({ env: { DEBIAN_FRONTEND: 'noninteractive' } });
    await apt`apt-get update`;
    await apt`apt-get -o DPkg::Lock::Timeout=300 install -y --no-install-recommends chromium fonts-liberation`;
    return '/usr/bin/chromium';
  });
}

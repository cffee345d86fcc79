// Real BuildKit, inside Docker's daemon, and two real registries: an open one, and one that asks for a password.
import { mkdir, writeFile } from 'node:fs/promises';
import { get } from 'node:http';
import { join } from 'node:path';
import { execa } from 'execa';
import { builderEnv, inNode, network, paths, registries } from './layout.ts';
import { until } from './waiting.ts';

/** The accounts of the registry that asks for a password. The second's password is a test workflow's token. */
const HTPASSWD = `puller:$2b$04$FoXHEUOlqeIGGO5eQkZCaO.0b01exikckgnhlyPQiyMxoBN2mIJp2
maintainer:$2b$04$ZNOrG/j0eO0Dx1Hu2f87des9qEUuvdLFxaTvkENE2ghsZ3ItdUvKu
`;

const at = (name: string): string => `${inNode.state}/${name}`;
const portOf = (address: string): string => address.split(':')[1]!;
const programs = `${inNode.cache}/builder`;

function registryConfig(address: string, storage: string, auth?: object): string {
  return JSON.stringify({
    version: '0.1',
    log: { level: 'warn', accesslog: { disabled: true } },
    storage: { filesystem: { rootdirectory: at(storage) }, delete: { enabled: true } },
    http: { addr: `:${portOf(address)}`, relativeurls: true, secret: 'local-test-only' },
    auth,
  });
}

const dockerd = {
  hosts: [`unix://${at('docker.sock')}`],
  containerd: '/run/containerd/containerd.sock',
  group: 'root',
  // Its default is /etc/docker, which is the host's.
  'deprecated-key-path': at('docker-key.json'),
  bip: '192.168.213.1/24',
  iptables: false,
  'ip-masq': false,
  'userland-proxy': false,
  'log-level': 'warn',
  'registry-mirrors': [`http://${registries.images}`],
  'insecure-registries': ['local.test', 'ghcr.io', ...Object.values(registries)].map((host) => `http://${host}`),
};

/** The daemon finds local.test and ghcr.io on addresses of the node's loopback, whose web ports lead to the registries. */
const START_DOCKERD = `
mount --bind ${at('docker-hosts')} /etc/hosts
for route in 127.0.0.2=${portOf(registries.images)} 127.0.0.3=${portOf(registries.private)}; do
  for port in 80 443; do
    iptables -t nat -A OUTPUT -d \${route%=*} -p tcp --dport $port -j REDIRECT --to-ports \${route#*=}
  done
done
export PATH=$PATH:${programs}/usr/bin:${programs}/usr/sbin
export LD_LIBRARY_PATH=$LD_LIBRARY_PATH:\${LD_LIBRARY_PATH//\\/debian\\//\\/builder\\/}
exec dockerd --config-file ${at('dockerd.json')} --oom-score-adjust 0
`;

export const builderDaemons: Record<string, string[]> = {
  registry: [`${programs}/usr/bin/docker-registry`, 'serve', at('registry.json')],
  'private-registry': [`${programs}/usr/bin/docker-registry`, 'serve', at('private-registry.json')],
  dockerd: ['unshare', '--mount', 'bash', '-e', at('dockerd.sh')],
};

export async function writeBuilderFiles(): Promise<void> {
  const files = {
    'registry.json': registryConfig(registries.open, 'registry'),
    'private-registry.json': registryConfig(registries.private, 'private-registry', {
      htpasswd: { realm: 'private', path: at('htpasswd') },
    }),
    htpasswd: HTPASSWD,
    'dockerd.json': JSON.stringify(dockerd),
    'dockerd.sh': START_DOCKERD,
    'docker-hosts': `127.0.0.1 localhost\n${network.node} node-1\n127.0.0.2 local.test\n127.0.0.3 ghcr.io\n`,
  };
  await mkdir(paths.state, { recursive: true });
  await Promise.all(Object.entries(files).map(([name, text]) => writeFile(join(paths.state, name), text)));
}

export async function builderReady(): Promise<void> {
  const answers = (options: object): Promise<boolean> =>
    new Promise((resolve, reject) => get({ ...options, agent: false }, () => resolve(true)).on('error', reject));
  await until('the builder', () => answers({ socketPath: paths.dockerSocket, path: '/_ping', method: 'HEAD' }));
  for (const address of [registries.open, registries.private])
    await until('the registry', () => answers({ host: network.node, port: portOf(address), method: 'HEAD' }));
}

/** Empties the builder, as on a fresh runner. */
export async function pruneBuilder(): Promise<void> {
  const docker = execa({ env: builderEnv });
  await docker(join(paths.bin, 'docker'), ['system', 'prune', '--all', '--force']);
  await docker(join(paths.bin, 'docker'), ['builder', 'prune', '--all', '--force']);
}

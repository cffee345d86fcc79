import { dirname, join, relative } from 'node:path';
import { execa } from 'execa';
import type { Service } from '../../shared/src/sources/compose/model.ts';
import { ProjectReader } from '../../shared/src/sources/compose/project.ts';
import { Checkout } from '../../shared/src/config/checkout.ts';
import { toolsBin } from '../harness/cluster.ts';

type Reading = Record<string, unknown>;

/** The services of a project as Slipway reads them and as `docker-compose config` does, in one shape. */
export async function readBothWays(
  folder: string,
  files: string[],
  variables: Record<string, string> = {},
): Promise<{ ours: Reading; theirs: Reading }> {
  const checkout = await Checkout.open(folder);
  const reader = new ProjectReader(checkout);
  const { project } = await reader.read({ files, values: new Map(Object.entries(variables)), name: 'check' });
  const ours: Reading = {};
  for (const [name, service] of Object.entries(project.services)) {
    const words = { command: service.command?.words, entrypoint: service.entrypoint?.words };
    ours[name] = essence(
      { ...service, ...words, environment: (await reader.variablesOf(name, service)).env },
      (file) => file,
    );
  }

  const { stdout } = await execa(
    join(toolsBin, 'docker-compose'),
    ['--profile=*', ...files.map((file) => `--file=${file}`), 'config', '--format=json'],
    {
      cwd: checkout.root,
      extendEnv: false,
      env: { HOME: checkout.root, PWD: join(checkout.root, dirname(files[0]!)), ...variables },
    },
  );
  // It prints a file that can be read again, so each $ is doubled.
  const { services } = JSON.parse(stdout.replaceAll('$$', '$')) as { services: Record<string, Printed> };
  const local = (file: string): string =>
    file.startsWith(checkout.root) ? relative(checkout.root, file) || '.' : file;
  return {
    ours,
    theirs: Object.fromEntries(Object.entries(services).map(([name, service]) => [name, essence(service, local)])),
  };
}

type Printed = Omit<Service, 'command' | 'entrypoint'> & { command?: string[]; entrypoint?: string[] };

function essence(service: Printed, local: (file: string) => string): unknown {
  const { image, command, entrypoint, user, working_dir, container_name, hostname, restart, profiles, build, deploy } =
    service;
  const sorted = (items: unknown[] = []): string[] => items.map((item) => JSON.stringify(item)).sort();
  const grants = (section: 'configs' | 'secrets', home: string): string[] =>
    sorted(
      service[section]?.map(({ source, target = source }) => [source, target.startsWith('/') ? target : home + target]),
    );
  const shape = {
    ...{
      image,
      command: command ?? [],
      entrypoint: entrypoint ?? [],
      user,
      working_dir,
      container_name,
      hostname,
      restart,
      profiles,
    },
    build: build && [local(build.context ?? '.'), build.target],
    environment: Object.fromEntries(Object.entries(service.environment ?? {}).filter(([, value]) => value !== null)),
    ports: sorted(
      service.ports?.map(({ host_ip, published, target, protocol }) => [host_ip, published, target, protocol]),
    ),
    volumes: sorted(
      service.volumes?.map(({ type, source, target, read_only }) => [
        type,
        type === 'bind' ? local(source!) : source,
        target,
        Boolean(read_only),
      ]),
    ),
    tmpfs: service.tmpfs,
    needs: sorted(Object.entries(service.depends_on ?? {}).map(([name, { condition }]) => [name, condition])),
    networks: sorted(
      Object.entries(service.networks ?? { default: {} }).map(([name, network]) => [name, network?.aliases]),
    ),
    check: service.healthcheck && [service.healthcheck.test, service.healthcheck.retries],
    replicas: deploy?.replicas,
    memory: Number(deploy?.resources?.limits?.memory ?? service.mem_limit ?? 0),
    configs: grants('configs', '/'),
    secrets: grants('secrets', '/run/secrets/'),
  };
  return JSON.parse(JSON.stringify(shape));
}

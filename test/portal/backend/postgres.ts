import { randomBytes } from 'node:crypto';
import { execa } from 'execa';
import { images, kubectl, toolsPath, until } from '../../harness/cluster.ts';

/** A real PostgreSQL on the local cluster, with the `backend.database` that leads to it. */
export async function startPostgres(): Promise<{ database: object; stop(): Promise<unknown> }> {
  const namespace = `portal-database-${randomBytes(3).toString('hex')}`;
  const password = randomBytes(8).toString('hex');
  const there = (...args: string[]): Promise<string> => kubectl('--namespace', namespace, ...args);
  await kubectl('create', 'namespace', namespace);
  // Every plugin of every replica has a pool of its own.
  const settings = ['postgres', '-c', 'max_connections=300', '-c', 'fsync=off'];
  const run = ['run', 'db', `--image=${images.postgres}`, `--env=POSTGRES_PASSWORD=${password}`, '--', ...settings];
  await until("the namespace's service account", () => there(...run));
  await there('expose', 'pod', 'db', '--type=LoadBalancer', '--port=5432');
  const address = '--output=jsonpath={.status.loadBalancer.ingress[0].ip}';
  const host = await until('its address', () => there('get', 'service', 'db', address));
  const env = { PATH: toolsPath, PGPASSWORD: password, PGCONNECT_TIMEOUT: '5' };
  await until('PostgreSQL to answer', () => execa('psql', ['-h', host, '-U', 'postgres', '-c', 'select 1'], { env }));
  return {
    database: { client: 'pg', connection: { host, user: 'postgres', password } },
    stop: () => kubectl('delete', 'namespace', namespace, '--wait=false'),
  };
}

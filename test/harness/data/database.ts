import { images, kubectl } from '../cluster.ts';
import { objectsIn } from '../preview.ts';

const env = { POSTGRES_PASSWORD: '${{ generated.db }}' };

export function postgres(more: object = {}) {
  return { kind: 'stateful', image: images.postgres, env, ports: { sql: 5432 }, ...more };
}

/** A job that runs one statement on the engine `db`. */
export function sqlJob(statement: string, more: object = {}) {
  const command = ['psql', '-h', 'db', '-U', 'postgres', '-v', 'ON_ERROR_STOP=1', '-c', statement];
  return {
    kind: 'job',
    image: images.postgres,
    env: { PGPASSWORD: env.POSTGRES_PASSWORD },
    needs: ['db'],
    command,
    ...more,
  };
}

/** The cluster refuses this job, which fails a deploy at once, but only when the engines that it needs are ready. */
export function refusedJob(needs: string[]) {
  return { kind: 'job', image: images.busybox, needs, tolerations: [{ key: 'not a key', operator: 'Exists' }] };
}

/** Runs a command in an engine's pod, and returns what it prints. */
export async function inEngine(environment, engine: string, ...command: string[]) {
  const pods = await objectsIn(environment, 'pods');
  const pod = pods.find(({ metadata }) => metadata.labels['slipway.dev/engine'] === engine);
  return (await kubectl('exec', '-n', environment.namespace, pod.metadata.name, '--', ...command)).trim();
}

export function sql(environment, statement: string, engine = 'db') {
  return inEngine(environment, engine, 'psql', '-U', 'postgres', '-qtAc', statement);
}

/** Each claim's size, by its name. */
export async function claimsOf(environment) {
  const claims = await objectsIn(environment, 'pvc');
  return Object.fromEntries(claims.map(({ metadata, spec }) => [metadata.name, spec.resources.requests.storage]));
}

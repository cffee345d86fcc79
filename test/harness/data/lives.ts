import fc from 'fast-check';

const DATA = '/var/lib/postgresql/data';

/** One way to write down a PostgreSQL server. Every field is something that a push may change. */
export interface Shape {
  source: 'engine' | 'compose' | 'manifest';
  name: string;
  isStateful: boolean;
  /** With none, the config says nothing of the database's folder. */
  volume?: string;
  path: string;
  isTemporary: boolean;
  isShared: boolean;
  size: string;
  hasScratch: boolean;
  tag: string;
  pgdata?: string;
}

export type Step =
  | { verb: 'push' | 'failed push' | 'failed push, kept'; edit: Partial<Shape> }
  | { verb: 'sleep' | 'wake' | 'remove and add again' };

const FIELDS = {
  source: fc.constantFrom('engine', 'compose', 'manifest'),
  name: fc.constantFrom('db', 'store', 'orders-db'),
  isStateful: fc.boolean(),
  volume: fc.constantFrom(undefined, 'data', 'pg', 'pg-data'),
  path: fc.constantFrom(DATA, DATA, DATA, `${DATA}/`, '/var/lib/postgresql', '/backup'),
  isTemporary: fc.constantFrom(false, false, true),
  isShared: fc.boolean(),
  size: fc.constantFrom('1Gi', '2Gi'),
  hasScratch: fc.boolean(),
  tag: fc.constantFrom('17', '18', 'latest'),
  pgdata: fc.constantFrom(undefined, undefined, undefined, DATA, `${DATA}/pgdata`),
};

/** A first deploy whose database is on a persistent volume. */
const firstShape = fc.record(FIELDS).map((shape) => ({
  ...shape,
  path: DATA,
  isTemporary: false,
  volume: shape.source === 'manifest' ? (shape.volume ?? 'data') : shape.volume,
}));

const edit = fc
  .tuple(fc.record(FIELDS), fc.subarray(Object.keys(FIELDS), { minLength: 1, maxLength: 3 }))
  .map(([shape, keys]) => Object.fromEntries(keys.map((key) => [key, shape[key]])));

const step = fc.oneof(
  { weight: 5, arbitrary: fc.record({ verb: fc.constant('push'), edit }) },
  { weight: 2, arbitrary: fc.record({ verb: fc.constantFrom('failed push', 'failed push, kept'), edit }) },
  { weight: 3, arbitrary: fc.record({ verb: fc.constantFrom('sleep', 'wake', 'remove and add again') }) },
);

/** The life of an environment: its first deploy, and what happens to it afterwards. */
export const lives = (steps: number) =>
  fc.record({ first: firstShape, steps: fc.array(step, { minLength: steps, maxLength: steps }) }) as fc.Arbitrary<{
    first: Shape;
    steps: Step[];
  }>;

/** The repository for a shape. `others` are engines beside the database, and with no shape they are all there is. */
export function filesOf(shape: Shape | undefined, others: object) {
  if (!shape) return { 'slipway.yaml': { engines: others } };
  const { name, volume, path, size, isTemporary, hasScratch } = shape;
  const image = `local.test/postgres:${shape.tag}`;
  const env = { POSTGRES_PASSWORD: 'password', ...(shape.pgdata && { PGDATA: shape.pgdata }) };

  if (shape.source === 'engine') {
    const type = isTemporary ? 'temporary' : 'persistent';
    const volumes = {
      ...(volume && { [volume]: { path, size, type, shared: shape.isShared } }),
      ...(hasScratch && { scratch: { path: '/scratch', type: 'temporary' } }),
    };
    const engine = { kind: shape.isStateful ? 'stateful' : 'service', image, env, volumes, ports: { sql: 5432 } };
    return { 'slipway.yaml': { engines: { ...others, [name]: engine } } };
  }
  if (shape.source === 'compose') {
    const service = {
      image,
      environment: env,
      healthcheck: { test: ['CMD', 'pg_isready', '-h', '127.0.0.1'] },
      ...(volume && (isTemporary ? { tmpfs: [path] } : { volumes: [`${volume}:${path}`] })),
      ...(hasScratch && { shm_size: '128mb' }),
      'x-slipway': { kind: shape.isStateful ? 'stateful' : 'service' },
    };
    return {
      'slipway.yaml': { engines: others, sources: [{ compose: 'compose.yaml' }] },
      'compose.yaml': { services: { [name]: service }, volumes: volume ? { [volume]: {} } : {} },
    };
  }
  return {
    'slipway.yaml': { engines: others, sources: [{ manifests: 'db.yaml' }] },
    'db.yaml': manifestsOf(shape, image, env)
      .map((object) => JSON.stringify(object))
      .join('\n---\n'),
  };
}

function manifestsOf({ name, volume, path, size, isTemporary, isStateful, hasScratch }: Shape, image, env) {
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: size } } };
  const isClaim = volume && !isTemporary;
  const container = {
    name: 'postgres',
    image,
    env: Object.entries(env).map(([key, value]) => ({ name: key, value })),
    readinessProbe: { tcpSocket: { port: 5432 }, periodSeconds: 1 },
    volumeMounts: [
      ...(volume ? [{ name: volume, mountPath: path }] : []),
      ...(hasScratch ? [{ name: 'scratch', mountPath: '/scratch' }] : []),
    ],
  };
  const volumes = [
    ...(volume && isTemporary ? [{ name: volume, emptyDir: {} }] : []),
    ...(isClaim && !isStateful ? [{ name: volume, persistentVolumeClaim: { claimName: volume } }] : []),
    ...(hasScratch ? [{ name: 'scratch', emptyDir: {} }] : []),
  ];
  const spec = {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { containers: [container], volumes } },
    ...(isStateful
      ? {
          serviceName: name,
          persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete', whenScaled: 'Delete' },
          volumeClaimTemplates: isClaim ? [{ metadata: { name: volume }, spec: claim }] : [],
        }
      : { strategy: { type: 'Recreate' } }),
  };
  return [
    { apiVersion: 'apps/v1', kind: isStateful ? 'StatefulSet' : 'Deployment', metadata: { name }, spec },
    ...(isClaim && !isStateful
      ? [{ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: volume }, spec: claim }]
      : []),
  ];
}

/** The status that a user expects after a step that was not refused. */
export class StatusModel {
  #lastDeploy = 'ready';
  #isAsleep = false;

  after(verb: Step['verb']) {
    if (verb === 'sleep' || verb === 'wake') this.#isAsleep = verb === 'sleep';
    else {
      this.#isAsleep = false;
      this.#lastDeploy = { 'failed push': 'rolled-back', 'failed push, kept': 'failed' }[verb] ?? 'ready';
    }
    return this.status;
  }

  get status() {
    return this.#isAsleep ? 'sleeping' : this.#lastDeploy;
  }
}

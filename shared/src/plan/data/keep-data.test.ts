import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { claimsIn, whereIs, whereIsRow } from '../../../../test/harness/data/disks.ts';
import { planInputOf } from '../../../../test/harness/plan.ts';
import { planRevision } from '../plan.ts';
import { planReset, revisionAfterReset } from './reset-plan.ts';
import { StoreUsers } from './stores.ts';

const DATA = '/var/lib/postgresql/data';
const postgres = (more = {}) => ({ kind: 'stateful', image: 'local.test/postgres:17', ports: { sql: 5432 }, ...more });
const app = (volumes, more = {}) => ({ image: 'local.test/busybox:1', volumes, ...more });
const job = (more = {}) => ({ kind: 'job', image: 'local.test/busybox:1', ...more });
const engines = (all) => ({ 'slipway.yaml': { engines: all } });
const compose = (services, volumes = {}) => ({ 'compose.yaml': { services, volumes } });
const facts = (volumes, env = {}) => ({ ports: [], volumes, env, workingDir: '/app', entrypoint: [], cmd: [] });

function statefulSet({ name = 'db', volume = 'data', replicas = 1, subPath = undefined, ...more } = {}) {
  const container = {
    name: 'main',
    image: 'local.test/busybox:1',
    volumeMounts: [{ name: volume, mountPath: '/data', subPath }],
  };
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const template = { metadata: { labels: { app: name } }, spec: { containers: [container] } };
  const spec = { replicas, selector: { matchLabels: { app: name } }, template, ...more };
  const volumeClaimTemplates = [{ metadata: { name: volume }, spec: claim }];
  return { apiVersion: 'apps/v1', kind: 'StatefulSet', metadata: { name }, spec: { ...spec, volumeClaimTemplates } };
}
const manifests = (...objects) => ({
  'slipway.yaml': { sources: [{ manifests: 'all.yaml' }] },
  'all.yaml': objects.map((object) => JSON.stringify(object)).join('\n---\n'),
});

/** Plans a push after the revision `last`. The result is as a cluster would store it. */
async function push(files, last?, { reset, imageFacts } = {}) {
  const input = await planInputOf(files, { state: { good: last }, request: { reset } });
  for (const engine of Object.values(input.spec.engines)) engine.imageFacts = imageFacts;
  const { revision, notes } = planRevision(input);
  return { ...JSON.parse(JSON.stringify(revision)), notes: notes.join('\n') };
}
const resetOf = (revision, scope) => revisionAfterReset(revision, scope, { salt: 's'.repeat(32) });

describe('a database finds its rows after', () => {
  const service = { image: 'local.test/postgres:17' };
  test.each([
    [
      'a temporary volume is added',
      engines({ db: postgres({ volumes: { data: { path: '/tmp', type: 'temporary' } } }) }),
      'db',
    ],
    ['its volume gets a name', engines({ db: postgres({ volumes: { pg: DATA } }) }), 'db'],
    ['its volume is shared', engines({ db: postgres({ volumes: { 'pg-data': { path: DATA, shared: true } } }) }), 'db'],
    [
      'its volume is made temporary',
      engines({ db: postgres({ volumes: { data: { path: DATA, type: 'memory' } } }) }),
      'db',
    ],
    ['a volume is added inside its own', engines({ db: postgres({ volumes: { wal: `${DATA}/row` } }) }), 'db'],
    ['it becomes a service', engines({ db: postgres({ kind: 'service' }) }), 'db'],
    ['it is renamed', engines({ main: postgres() }), 'main'],
    ['its tag changes', engines({ db: postgres({ image: 'local.test/postgres:18' }) }), 'db'],
    ['its image becomes one of no known name', engines({ db: postgres({ image: 'ghcr.io/acme/store:1' }) }), 'db'],
    ['it moves to Compose, with shm_size', compose({ db: { ...service, shm_size: '128mb' } }), 'db'],
    [
      'it moves to a named volume of another service',
      compose({ sql: { ...service, volumes: [`pg:${DATA}`] } }, { pg: {} }),
      'sql',
    ],
  ])('%s', async (_, files, engine) => {
    const first = await push(engines({ db: postgres() }));
    const second = await push(files, first);
    expect(whereIsRow(first, 'db')).toBe('data-db-0/data/row');
    expect(whereIsRow(second, engine)).toBe('data-db-0/data/row');
    expect((await push(files, second)).hash).toBe(second.hash);
  });

  test('the registry tells of another folder, or stops answering', async () => {
    const files = engines({ db: postgres() });
    const imageFacts = facts(['/var/lib/postgresql'], { PGDATA: '/var/lib/postgresql/18/docker' });
    const [asked, guessed] = [await push(files, undefined, { imageFacts }), await push(files)];
    expect(whereIsRow(asked, 'db')).toBe('data-db-0/data/18/docker/row');
    expect((await push(files, asked)).hash).toBe(asked.hash);
    expect((await push(files, guessed, { imageFacts })).hash).toBe(guessed.hash);
  });
});

test('no tag decides where a first deploy keeps its data', async () => {
  for (const tag of ['17', '18', 'latest', 'alpine']) {
    const revision = await push(engines({ db: postgres({ kind: 'service', image: `postgres:${tag}` }) }));
    expect(whereIsRow(revision, 'db')).toBe('data-db-0/data/row');
  }
});

test("an image's VOLUMEs get claims, but for scratch space and code; a database's client gets none", async () => {
  const imageFacts = facts(['/uploads', '/tmp', '/var/log/app', '/app']);
  const files = engines({ web: app({}), psql: postgres({ kind: 'service', command: ['sleep', '9'] }) });
  const revision = await push(files, undefined, { imageFacts });
  expect(claimsIn(revision)).toEqual([expect.stringMatching(/-web-0$/)]);
  expect(whereIs(await push(files, revision), 'web', '/uploads/a')).toBe(whereIs(revision, 'web', '/uploads/a'));
});

test.each([
  ['while :; do psql -h db -U postgres -c vacuum; sleep 9; done', 0],
  ['pg_dump postgres://db/postgres >/tmp/dump', 0],
  ['sleep 1; exec postgres -c fsync=off', 1],
  ['docker-entrypoint.sh postgres & sleep 5; psql -c "select 1"; wait', 1],
  ['/usr/local/bin/boot', 1],
])("a database's image that runs the script `%s` gets %i claims", async (script, count) => {
  expect(claimsIn(await push(engines({ db: postgres({ command: ['sh', '-c', script] }) })))).toHaveLength(count);
});

test('two engines never get one claim by the way that their names join', async () => {
  const revision = await push(engines({ db: app({ 'data-orders': '/data' }), 'orders-db': app({ data: '/data' }) }));
  expect(whereIs(revision, 'db', '/data')).not.toBe(whereIs(revision, 'orders-db', '/data'));
  const both = manifests(statefulSet({ volume: 'data-orders' }), statefulSet({ name: 'orders-db' }));
  await expect(push(both)).rejects.toThrow('would both write to the claim data-orders-db-0');
});

test('a new engine that takes the former name of a renamed one gets a volume of its own', async () => {
  const renamed = await push(engines({ main: postgres() }), await push(engines({ db: postgres() })));
  const both = await push(engines({ main: postgres(), db: postgres() }), renamed);
  const again = await push(engines({ main: postgres(), db: postgres() }), both);
  expect(whereIsRow(both, 'main')).toBe('data-db-0/data/row');
  expect(whereIsRow(both, 'db')).not.toBe(whereIsRow(both, 'main'));
  expect(again.hash).toBe(both.hash);
});

test('a volume moves with its path, and a job or reader follows a rename', async () => {
  const shared = (name, path) => ({ [name]: { path, shared: true } });
  const first = await push(engines({ web: app(shared('a', '/a')), fill: job({ volumes: shared('a', '/out') }) }));
  const moved = await push(
    engines({ web: app(shared('a', '/b')), fill: job({ volumes: shared('a', '/out') }) }),
    first,
  );
  const renamed = await push(
    engines({ web: app(shared('b', '/b')), fill: job({ volumes: shared('b', '/out') }) }),
    moved,
  );
  expect(whereIs(moved, 'web', '/a/f')).toBe('nowhere');
  expect([whereIs(renamed, 'web', '/b/f'), whereIs(renamed, 'fill', '/out/f')]).toEqual(
    Array(2).fill(whereIs(first, 'web', '/a/f')),
  );
});

test('a volume that leaves the config stays mounted until a reset, and the user is told', async () => {
  const files = engines({ web: app({}), other: app({}) });
  const first = await push(engines({ web: app({ uploads: '/uploads' }), other: app({ notes: '/notes' }) }));
  const second = await push(files, first);
  expect(whereIs(second, 'web', '/uploads/a')).toBe('uploads-web-0/data/a');
  expect(second.notes).toContain('web keeps the volume uploads-web-0 at /uploads');

  const reset = resetOf(second, ['web']);
  expect([whereIs(reset, 'web', '/uploads/a'), whereIs(reset, 'other', '/notes/a')]).toEqual([
    'nowhere',
    'notes-other-0/data/a',
  ]);
  expect(resetOf(reset, true).objects.map(({ object }) => object)).toEqual(
    (await push(files)).objects.map(({ object }) => object),
  );
});

test("a removed engine's volume is kept, comes back with it, and counts against the quota", async () => {
  const big = (name) => app({ [name]: { path: `/${name}`, size: '30Gi' } });
  const renamed = await push(engines({ web: big('a') }), await push(engines({ old: big('a') })));
  const removed = await push(engines({ idle: app({}) }), renamed);
  expect(removed.notes).toContain('Nothing uses the volume a-old-0 any more');
  expect(whereIs(await push(engines({ web: big('a') }), removed), 'web', '/a/f')).toBe('a-old-0/data/f');

  await expect(push(engines({ next: big('b') }), removed)).rejects.toThrow(/a-old-0.*quota of 50Gi.*`--reset web`/s);
  expect(claimsIn(await push(engines({ next: big('b') }), removed, { reset: ['web'] }))).toEqual(['b-next-0']);
  expect(claimsIn(await push(engines({ next: big('b') }), resetOf(removed, ['web'])))).toEqual(['b-next-0']);
});

test('a StatefulSet keeps its claims through a retention policy, a renamed template and a new subPath', async () => {
  const first = await push(
    manifests(statefulSet({ replicas: 2, persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } })),
  );
  expect(JSON.stringify(first.objects)).not.toContain('"Delete"');
  for (const edit of [{ volume: 'storage' }, { subPath: 'inner' }]) {
    const second = await push(manifests(statefulSet({ replicas: 2, ...edit })), first);
    expect([0, 1].map((pod) => whereIs(second, 'db', '/data/f', pod))).toEqual(['data-db-0/f', 'data-db-1/f']);
  }
});

describe('a change that would hide data is refused, and goes through with the flag that the message gives', () => {
  const db = engines({ db: postgres() });
  const two = engines({ web: app({ a: '/a', b: '/b' }) });
  test.each([
    ['another PGDATA', db, engines({ db: postgres({ env: { PGDATA: `${DATA}/new` } }) }), 'would look for its files'],
    [
      'a volume one folder up',
      db,
      engines({ db: postgres({ volumes: { data: '/var/lib/postgresql' } }) }),
      'would look for its files',
    ],
    ['another database', db, engines({ db: postgres({ image: 'mysql:8' }) }), 'holds the files of postgres'],
    ["Bitnami's image", db, engines({ db: postgres({ image: 'bitnami/postgresql:17' }) }), 'would look for its files'],
    ['swapped volumes', two, engines({ web: app({ a: '/b', b: '/a' }) }), 'puts another in its place'],
    [
      'files over a volume',
      two,
      engines({ web: app({ b: '/b' }, { files: { '/a': 'text' } }) }),
      'mounts files over /a',
    ],
    ['two heirs', db, engines({ one: postgres(), two: postgres() }), 'could belong to one or to two'],
    [
      'renamed replicas',
      manifests(statefulSet({ replicas: 2 })),
      manifests(statefulSet({ replicas: 2, name: 'main' })),
      'named after it',
    ],
  ])('%s', async (_, before, after, cause) => {
    const first = await push(before);
    const { message } = await push(after, first).catch((error) => error);
    expect(message).toContain(cause);
    const [, engine] = /`--reset ?(.*?)`/.exec(message);
    expect((await push(after, first, { reset: engine ? [engine] : true })).hash).toBe((await push(after)).hash);
  });
});

test('an environment that the first release stored keeps every claim', async () => {
  const fixture = new URL('../../../../test/fixtures/safety/format-1-volumes.json', import.meta.url);
  const { files, revision } = JSON.parse(readFileSync(fixture, 'utf8'));
  const next = await push(files, revision);
  const places = [
    ['implicit', `${DATA}/f`],
    ['newest', `${DATA}/f`],
    ['db', '/data/f'],
    ['orders-db', '/data/f'],
    ['hyphens', '/data/f'],
    ['shm', `${DATA}/f`],
    ['named', '/data/f'],
    ['uploads', '/storage/f'],
    ['chart', '/data/f'],
  ];
  const locations = (one) => places.map(([engine, file]) => whereIs(one, engine, file));
  expect(locations(revision)).not.toContain('nowhere');
  expect(locations(next)).toEqual(locations(revision));
  expect(locations(await push(files, next))).toEqual(locations(revision));
});

test('only the pods that share a claim are tied to one node', async () => {
  const shared = (...names) => app(Object.fromEntries(names.map((name) => [name, { path: `/${name}`, shared: true }])));
  const { objects } = await push(engines({ a: shared('x'), b: shared('x', 'y'), c: shared('y'), alone: shared('z') }));
  const groups = objects.flatMap(({ object }) => (object.kind === 'Deployment' ? [object.spec.template] : []));
  expect(groups.map(({ metadata }) => metadata.labels['slipway.dev/shares-volume'])).toEqual([
    'a',
    'a',
    'a',
    undefined,
  ]);
  expect(groups.map(({ spec }) => Boolean(spec.affinity))).toEqual([true, true, true, false]);
});

describe('jobs and the data that they fill', () => {
  const files = engines({
    db: postgres(),
    other: postgres(),
    cache: { image: 'local.test/redis:7', ports: { redis: 6379 } },
    api: app({ uploads: '/uploads' }, { needs: ['db'] }),
    web: app({}, { env: { CACHE: 'redis://cache:6379' } }),
    migrate: job({ needs: ['db', 'cache'] }),
    seed: job({ runs: 'once', needs: ['migrate', 'cache', 'api'], command: ['psql', '-h', 'db'] }),
    report: job({ env: { URL: 'postgres://u:${{ generated.db }}@other/db2' } }),
    warm: job({ needs: ['migrate'], env: { HOST: 'cache' } }),
  });

  test('a job fills the main database that it names or needs, ahead of a cache', async () => {
    const { objects } = await push(files);
    const users = new StoreUsers(objects);
    const filled = objects
      .filter(({ object }) => object.kind === 'Job')
      .map(({ object }) => [
        object.metadata.name,
        users.filledBy(object).map(({ workload }) => workload.metadata.name),
      ]);
    expect(Object.fromEntries(filled)).toEqual({ migrate: ['db'], seed: ['db'], report: ['other'], warm: ['cache'] });
  });

  test.each([
    ['db', ['api', 'db'], ['migrate', 'seed', 'warm']],
    ['cache', ['cache', 'web'], ['migrate', 'warm']],
    ['other', ['other'], ['report']],
  ])('a reset of %s restarts and reruns only what uses it', async (engine, restart, rerun) => {
    const revision = await push(files);
    const plan = planReset(revision, revision, [engine]);
    expect([[...plan.discard], plan.restart.sort(), plan.rerun.sort()]).toEqual([[`data-${engine}-0`], restart, rerun]);
  });
});

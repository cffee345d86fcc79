import { expect, test } from '@jest/globals';
import { images } from '../harness/cluster.ts';
import { claimsOf, inEngine, postgres, refusedJob, sql, sqlJob } from '../harness/data/database.ts';
import { objectsIn, preview } from '../harness/preview.ts';
import { writeFiles } from '../harness/slipway.ts';
import { expectWithNote } from '../jest/extensions.ts';

const migrate = sqlJob('create table if not exists t (x text)');
const idle = ['sh', '-c', 'trap exit TERM; sleep 9999 & wait'];
const holder = (volumes) => ({ image: images.busybox, command: idle, ready: { command: ['true'] }, volumes });
const rowsOf = (environment, engine?) => sql(environment, "select string_agg(x, ' ' order by x) from t", engine);

test.concurrent(
  'a row outlives sleep as a plain service, a temporary volume, and a new volume name, kind and name',
  async () => {
    await using app = preview();
    const environment = await app.up({ engines: { db: postgres({ kind: 'service' }), migrate } });
    await sql(environment, "insert into t values ('mine')");
    await app.json('sleep');
    await app.json('wake');
    expect(await rowsOf(environment)).toBe('mine');

    const volumes = { pg: '/var/lib/postgresql/data', scratch: { path: '/scratch', type: 'temporary' } };
    await app.up({
      engines: { main: postgres({ volumes, aliases: ['db'] }), migrate: { ...migrate, needs: ['main'] } },
    });
    expect(await rowsOf(environment, 'main')).toBe('mine');
    expect(await claimsOf(environment)).toEqual({ 'data-db-0': '1Gi' });
  },
);

test.concurrent('a Compose database keeps its table when shm_size is added', async () => {
  const healthcheck = { test: ['CMD', 'pg_isready', '-h', '127.0.0.1'] };
  const db = { image: images.postgres, environment: { POSTGRES_PASSWORD: 'password' }, healthcheck };
  await using app = preview({ 'compose.yaml': { services: { db } } });
  const environment = await app.up();
  await sql(environment, "create table t as select 'mine' x");
  writeFiles(app.cwd, { 'compose.yaml': { services: { db: { ...db, shm_size: '128mb' } } } });
  await app.up();
  expect(await rowsOf(environment)).toBe('mine');
});

test.concurrent('a StatefulSet that would delete its claims keeps them through a rollback and sleep', async () => {
  const manifest = (storage) => ({
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name: 'db' },
    spec: {
      persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete', whenScaled: 'Delete' },
      selector: { matchLabels: { app: 'db' } },
      template: {
        metadata: { labels: { app: 'db' } },
        spec: {
          containers: [
            { name: 'db', image: images.busybox, command: idle, volumeMounts: [{ name: 'data', mountPath: '/data' }] },
          ],
        },
      },
      volumeClaimTemplates: [
        { metadata: { name: 'data' }, spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } } },
      ],
    },
  });
  const sources = [{ manifests: 'db.yaml' }];
  await using app = preview({ 'db.yaml': manifest('1Gi') });
  const environment = await app.up({ sources });
  await inEngine(environment, 'db', 'sh', '-c', 'echo mine >/data/f');

  writeFiles(app.cwd, { 'db.yaml': manifest('2Gi') });
  const { stderr } = await app.tryUp({ sources, engines: { broken: refusedJob(['db']) } });
  expect(stderr).toContain('The last good revision is running again');
  await app.json('sleep');
  await app.json('wake');
  expect(await inEngine(environment, 'db', 'cat', '/data/f')).toBe('mine');
  expect((await objectsIn(environment, 'pvc')).map(({ metadata }) => metadata.ownerReferences)).toEqual([undefined]);
});

test.concurrent(
  'a database with no persistent volume gets its jobs again whenever it starts empty, and says so',
  async () => {
    await using app = preview();
    const volumes = { data: { path: '/var/lib/postgresql/data', type: 'temporary' } };
    const seed = sqlJob("insert into t values ('seed')", { runs: 'once', needs: ['migrate'] });
    const environment = await app.up({ engines: { db: postgres({ volumes }), migrate, seed } });
    expect((await app.tryUp()).stderr).not.toContain('empty');
    await app.json('sleep');
    const { stderr } = await app.run('wake');
    expect(stderr).toMatch(/db starts empty.*migrate runs again.*seed runs again/s);
    expect(await rowsOf(environment)).toBe('seed');
  },
);

test.concurrent(
  'two engines have two claims; one that cannot grow stays; reset resizes it and drops an old one',
  async () => {
    await using app = preview();
    const big = (name, size) => holder({ [name]: { path: '/data', size } });
    const other = holder({ data: '/data' });
    const environment = await app.up({
      engines: { db: big('data-orders', '25Gi'), 'orders-db': other, old: holder({ files: '/files' }) },
    });
    await Promise.all(['db', 'orders-db'].map((name) => inEngine(environment, name, 'touch', `/data/${name}`)));
    const contents = () => Promise.all(['db', 'orders-db'].map((name) => inEngine(environment, name, 'ls', '/data')));

    const { exitCode, stderr } = await app.tryUp({ engines: { db: big('renamed', '30Gi'), 'orders-db': other } });
    expectWithNote(exitCode, stderr).toBe(0);
    expect(stderr).toMatch(/Nothing uses the volume files-old-0.*stays as it is, 25Gi.*`slipway reset`/s);
    expect(await contents()).toEqual(['db', 'orders-db']);

    await app.json('reset', ['--engine', 'db']);
    expect(await contents()).toEqual(['', 'orders-db']);
    expect(await claimsOf(environment)).toEqual({ 'renamed-db-0': '30Gi', 'data-orders-db-0': '1Gi' });
    expect((await app.json('up')).changes).toEqual({ created: [], updated: [], removed: [] });
  },
);

test.concurrent(
  'a seed runs once for the life of the data: again after a reset, but not after a push or a rollback',
  async () => {
    await using app = preview();
    const config = (word, more = {}, db = postgres()) => ({
      engines: {
        db,
        migrate,
        seed: sqlJob(`insert into t values ('${word}')`, { runs: 'once', needs: ['migrate'] }),
        ...more,
      },
    });
    const environment = await app.up({ engines: { db: postgres(), migrate } });
    await sql(environment, "insert into t values ('mine')");
    expect((await app.tryUp(config('first', { broken: refusedJob(['seed']) }))).exitCode).toBe(1);
    await app.up(config('second'));
    expect(await rowsOf(environment)).toBe('first mine');

    expect((await app.json('reset')).status).toBe('ready');
    expect(await rowsOf(environment)).toBe('second');

    const moved = postgres({ env: { ...postgres().env, PGDATA: '/var/lib/postgresql/data/moved' } });
    const refusal = await app.tryUp(config('third', {}, moved));
    expect(refusal).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('`--reset db`') });
    await app.up(undefined, ['--reset', 'db']);
    expect(await rowsOf(environment)).toBe('third');
  },
);

test.concurrent(
  'resetOn starts afresh for an edited migration, but not for a new one or one that had failed',
  async () => {
    await using app = preview({ 'db/1.sql': "create table if not exists t as select 'one' x;" });
    const command = ['sh', '-ec', 'for file in /db/*.sql; do psql -h db -U postgres -v ON_ERROR_STOP=1 -f $file; done'];
    const files = { '/db': { from: 'db' } };
    const environment = await app.up({
      resetOn: ['db'],
      engines: { db: postgres(), migrate: { ...migrate, command, files } },
    });
    await sql(environment, "insert into t values ('mine')");

    writeFiles(app.cwd, { 'db/2.sql': 'a typo;' });
    expect((await app.tryUp()).exitCode).toBe(1);
    writeFiles(app.cwd, { 'db/2.sql': "insert into t values ('two');" });
    expect((await app.up()).data).toBeUndefined();
    expect(await rowsOf(environment)).toBe('mine one two');

    writeFiles(app.cwd, { 'db/1.sql': "create table if not exists t as select 'edited' x;" });
    expect((await app.up()).data.reset).toEqual({ reason: 'db/1.sql was edited' });
    expect(await rowsOf(environment)).toBe('edited two');
  },
);

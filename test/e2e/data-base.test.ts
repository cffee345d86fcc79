import { cp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { paths } from '../cluster/layout.ts';
import { images, importImage, kubectl } from '../harness/cluster.ts';
import { inEngine, postgres, sql, sqlJob } from '../harness/data/database.ts';
import { repositoryWithBase, shopEngines } from '../harness/data/shop.ts';
import { objectsIn } from '../harness/preview.ts';
import { writeFiles } from '../harness/slipway.ts';
import { eventually } from '../jest/extensions.ts';

const rowsOf = (environment) => sql(environment, "select string_agg(x, ' ' order by x) from t");
const variableOf = (environment, engine, name) => inEngine(environment, engine, 'sh', '-c', `echo $${name}`);

test.concurrent(
  "a preview starts with the base's tables, keys and files, even as they are being written, and outlives it",
  async () => {
    const cache = { kind: 'stateful', image: images.redis, ports: { redis: 6379 } };
    // Each transaction keeps the sum at 0, and the counter equal to the number of entries.
    const transfer = `begin; update account set balance = balance + case id when 1 then 1 else -1 end;
      insert into entry select coalesce(max(id), 0) + 1 from entry; commit;`;
    const writer = {
      ...sqlJob(''),
      kind: 'service',
      ready: { command: ['true'] },
      command: ['sh', '-c', `while :; do psql -h db -U postgres -qc "${transfer}" 2>/dev/null; sleep 0.05; done`],
    };
    const amcheck = join(paths.conda, 'lib/amcheck.so');
    const db = postgres({ image: 'local.test/postgres:17-amcheck' });
    await importImage(db.image, { from: images.postgres, files: { [amcheck]: await readFile(amcheck) } });
    await using shop = repositoryWithBase({ ...shopEngines, db, cache, writer });
    const main = await shop.json('main', 'up');
    expect(main.expiresAt).toBeNull();
    await sql(
      main,
      "insert into t values ('main'); create table entry (id int primary key); create table account as select generate_series(1, 2) id, 0 balance",
    );
    await inEngine(main, 'cache', 'redis-cli', 'set', 'key', 'main');
    await inEngine(main, 'files', 'sh', '-c', 'echo main >/uploads/photo');
    await eventually(() => sql(main, 'select count(*) > 2 from entry')).toBe('t');

    shop.write({ ...shopEngines, db, cache, own: sqlJob("insert into t values ('own')", { needs: ['seed'] }) });
    const preview = await shop.json(1, 'up');
    expect(preview.data.copy.base).toBe('main');
    expect(await rowsOf(preview)).toBe('main own seed');
    expect(await inEngine(preview, 'cache', 'redis-cli', 'get', 'key')).toBe('main');
    expect(await inEngine(preview, 'files', 'cat', '/uploads/photo')).toBe('main');
    const isWhole =
      'select (select sum(balance) from account) = 0 and (select max(balance) from account) = count(*) and count(*) > 2 from entry';
    expect(await sql(preview, isWhole)).toBe('t');
    const corruptions = `create extension amcheck;
      select count(*) from pg_class, verify_heapam(oid) where relkind = 'r';
      select count(bt_index_parent_check(oid, true)) > 100 from pg_class where relkind = 'i'`;
    expect(await sql(preview, corruptions)).toBe('0\nt');
    expect(await variableOf(preview, 'files', 'KEY')).toBe(await variableOf(main, 'files', 'KEY'));
    expect(await variableOf(preview, 'db', 'POSTGRES_PASSWORD')).not.toBe(
      await variableOf(main, 'db', 'POSTGRES_PASSWORD'),
    );
    expect(
      (await shop.json(1, 'status')).engines.filter(({ kind }) => kind === 'job').map(({ state }) => state),
    ).toEqual(Array(3).fill('completed'));
    await eventually(async () => (await shop.json('main', 'status')).status).toBe('ready');
    expect(await rowsOf(main)).toBe('main seed');

    await shop.run('main', 'down');
    await shop.json(1, 'up');
    expect(await rowsOf(preview)).toBe('main own seed');
    expect((await shop.json(1, 'reset', ['--engine', 'db'])).data.whyNotCopied).toBe('main is not deployed');
    expect(await rowsOf(preview)).toBe('own seed');
  },
  600_000,
);

test.concurrent(
  "a chart's databases take the password of their Secret after a copy, which is the base's only where it can't be changed",
  async () => {
    await importImage('local.test/mirror/postgresql:17', { from: images.postgres });
    await using shop = repositoryWithBase({});
    await cp(join(import.meta.dirname, '../fixtures/data/databases'), join(shop.cwd, 'chart'), { recursive: true });
    writeFiles(shop.cwd, { 'slipway.yaml': { base: 'main', sources: [{ helm: 'chart' }] } });
    const main = await shop.json('main', 'up');
    for (const engine of ['bitnami', 'official']) await sql(main, "create table t as select 'main' x", engine);

    const preview = await shop.json(1, 'up');
    const read = (engine) =>
      inEngine(
        preview,
        engine,
        'sh',
        '-c',
        `PGPASSWORD=$POSTGRES_PASSWORD psql -h ${engine} -U postgres -tAc 'table t'`,
      );
    expect(await Promise.all(['bitnami', 'official'].map(read))).toEqual(['main', 'main']);
    await eventually(async () => (await shop.json('main', 'status')).status, { interval: 500 }).toBe('ready');
    const isShared = async (engine) =>
      (await variableOf(preview, engine, 'POSTGRES_PASSWORD')) ===
      (await variableOf(main, engine, 'POSTGRES_PASSWORD'));
    expect(await Promise.all(['bitnami', 'official'].map(isShared))).toEqual([true, false]);
  },
  600_000,
);

test.concurrent(
  'previews that start at once share a snapshot, and a fork or a preview with no base seeds itself',
  async () => {
    const count = Number(process.env.SLIPWAY_PREVIEWS ?? 3);
    await using shop = repositoryWithBase({ files: shopEngines.files });
    expect((await shop.json(100, 'up')).log).toContain('not copied from the base: main is not deployed');
    const main = await shop.json('main', 'up');
    await inEngine(main, 'files', 'touch', '/uploads/photo');

    const numbers = Array.from({ length: count }, (_, index) => index + 1);
    const [fork, ...previews] = await Promise.all([
      shop.json(101, 'up', ['--fork']),
      ...numbers.map((pr) => shop.json(pr, 'up')),
    ]);
    expect(await Promise.all(previews.map((preview) => inEngine(preview, 'files', 'ls', '/uploads')))).toEqual(
      numbers.map(() => 'photo'),
    );
    // One that is slow to start may need a second.
    expect(previews.filter(({ log }) => log.includes('Stopping main')).length).toBeLessThanOrEqual(2);
    expect(await inEngine(fork, 'files', 'ls', '/uploads')).toBe('');
    expect(await variableOf(fork, 'files', 'KEY')).not.toBe(await variableOf(main, 'files', 'KEY'));

    const [server] = (await objectsIn(main, 'pods')).filter(
      ({ metadata }) => metadata.labels['slipway.dev/snapshot'] === 'serve',
    );
    const call = `echo download uploads-files-0 no-token | nc ${server.status.podIP} 8642`;
    expect(await inEngine(fork, 'files', 'sh', '-c', call)).toBe('-');
    const policy = await kubectl('get', 'networkpolicy', 'slipway-snapshot', '-n', main.namespace, '-o', 'yaml');
    expect(policy).toMatch(/slipway.dev\/repo: .*slipway.dev\/snapshot: download/s);
  },
  600_000,
);

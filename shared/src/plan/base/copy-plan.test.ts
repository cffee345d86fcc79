import { describe, expect, test } from '@jest/globals';
import { planInputOf } from '../../../../test/harness/plan.ts';
import { parseReservedHosts } from '../../config/reserved-hosts.ts';
import { claimMountsOf } from '../data/mounts.ts';
import { planRevision } from '../plan.ts';
import { planCopy } from './copy-plan.ts';
import { secretsInData } from './secrets.ts';
import { groupClaims, planSnapshot } from './snapshot-plan.ts';

const env = { POSTGRES_PASSWORD: '${{ generated.db }}' };
const db = (more = {}) => ({ kind: 'stateful', image: 'local.test/postgres:17', ports: { sql: 5432 }, env, ...more });
const app = (more = {}) => ({ image: 'local.test/busybox:1', ports: { http: 80 }, ...more });
const job = (word, more = {}) => ({
  kind: 'job',
  image: 'local.test/busybox:1',
  command: [word],
  needs: ['db'],
  env,
  ...more,
});
const MAIN = { repo: 'acme/shop', name: 'main' };

async function side(config, { identity = { repo: 'acme/shop', pr: 7 }, files = {}, kept = {}, settings = {} } = {}) {
  const options = { request: { identity }, seed: JSON.stringify(identity), state: { kept }, settings };
  const { revision, secrets } = planRevision(await planInputOf({ 'slipway.yaml': config, ...files }, options));
  return { revision, kept: secrets.kept, migrations: revision.resetOn?.files };
}

function copyOf(base, preview) {
  const claims = claimMountsOf(preview.revision.objects.map(({ object }) => object)).map(({ claim }) => claim);
  return planCopy(base, preview, claims);
}

test("a preview takes the secrets that the data may hold, and none that would open the base's doors", async () => {
  const { revision, kept } = await side(
    {
      engines: {
        db: db(),
        mysql: db({ image: 'mysql:8', env: { MYSQL_ROOT_PASSWORD: '${{ generated.mysql }}' } }),
        cache: { image: 'redis:7', args: ['--requirepass', '${{ generated.cache }}'] },
        web: app({ env: { KEY: '${{ generated.key }}', ALL: '${{ generated.db }} ${{ generated.cache }}' } }),
      },
      expose: {
        web: { port: 'http', token: '${{ generated.gate }}' },
        other: { service: 'web', port: 80, access: 'token' },
      },
    },
    { identity: MAIN },
  );
  expect(Object.keys(kept)).toHaveLength(7);
  expect(Object.keys(secretsInData({ kept }, revision).kept).sort()).toEqual(['generated.key', 'generated.mysql']);
});

test("only a preview's own jobs run on a copy, also where it renames a volume or a database", async () => {
  const jobs = { same: job('same'), edited: job('one'), seed: job('one', { runs: 'once' }) };
  const base = await side(
    { engines: { db: db(), other: db(), web: app({ volumes: { a: '/files' } }), ...jobs } },
    { identity: MAIN },
  );
  const changed = {
    ...jobs,
    edited: job('two'),
    seed: job('two', { runs: 'once' }),
    added: job('new', { runs: 'once' }),
  };
  const preview = await side({
    engines: { db: db(), renamed: db(), web: app({ volumes: { b: '/files', c: '/new' } }), ...changed },
  });
  const { sources, doneJobs } = copyOf(base, preview);
  expect(Object.fromEntries(sources)).toEqual({
    'data-db-0': 'data-db-0',
    'data-renamed-0': 'data-other-0',
    'b-web-0': 'a-web-0',
  });
  expect(Object.keys(doneJobs).sort()).toEqual(['same', 'seed']);
});

describe("a preview seeds itself where the base's data would not suit it:", () => {
  const config = (database = db()) => ({
    resetOn: 'db',
    engines: { db: database, web: app({ env: { KEY: '${{ generated.key }}' } }) },
  });
  const files = { 'db/1.sql': 'one' };
  test.each([
    ['an added migration suits', config(), { files: { ...files, 'db/2.sql': 'two' } }, undefined],
    ['an edited migration', config(), { files: { 'db/1.sql': 'edited' } }, 'db/1.sql was edited'],
    ['another major version', config(db({ image: 'local.test/postgres:18' })), {}, 'PostgreSQL 17'],
    ['another folder', config(db({ env: { ...env, PGDATA: '/var/lib/postgresql/data/x' } })), {}, 'another folder'],
    ['another user', config(db({ env: { ...env, POSTGRES_USER: 'shop' } })), {}, 'POSTGRES_USER'],
    ['a key of its own', config(), { kept: { 'generated.key': 'own' } }, 'generated.key'],
  ])('%s', async (_, changed, options, reason) => {
    const base = await side(config(), { identity: MAIN, files });
    const preview = await side(changed, { files, kept: secretsInData(base, base.revision).kept, ...options });
    expect(copyOf(base, preview).whyNot).toEqual(reason && expect.stringContaining(reason));
  });
});

test('a snapshot stops the writers and what holds their addresses, but nothing that would lose data by it', async () => {
  const shared = { files: { path: '/files', shared: true } };
  const engines = {
    db: db({ replicas: 2 }),
    cache: { image: 'redis:7', args: ['--save', ''] },
    bare: app({ kind: 'pod', volumes: { own: '/own' } }),
    api: app({ anyPort: true, volumes: { ...shared, own: '/own' }, needs: ['db'] }),
    proxy: app({ needs: ['api'] }),
    worker: app({ volumes: shared }),
    client: app({ needs: ['db'] }),
  };
  const { mounts, stop } = planSnapshot((await side({ engines }, { identity: MAIN })).revision);
  expect(stop.map(({ metadata }) => metadata.name).sort()).toEqual(['api', 'db', 'proxy', 'worker']);
  const groups = groupClaims(mounts, ['data-db-0', 'data-db-1', ...mounts.map(({ claim }) => claim)]);
  expect(groups.map(({ claims }) => claims.sort().join(' ')).sort()).toEqual([
    'data-db-0',
    'data-db-1',
    expect.stringMatching(/^files-\w+ own-api-0$/),
  ]);
});

test('a reserved host goes to its environment alone', async () => {
  const settings = { reservedHosts: parseReservedHosts(['shop=Acme/shop:main', 'api=acme/shop:main:api']) };
  const config = { engines: { web: app(), api: app() }, expose: { web: { port: 'http' }, api: { port: 'http' } } };
  const hostsOf = async (identity) =>
    Object.values((await side(config, { identity, settings })).revision.summary.endpoints).map(
      ({ host, access }) => `${host} ${access}`,
    );
  expect(await hostsOf(MAIN)).toEqual(['shop.preview.test public', 'api.preview.test public']);
  for (const identity of [
    { ...MAIN, pr: 1 },
    { ...MAIN, repo: 'other/shop' },
  ])
    expect(await hostsOf(identity)).toEqual(
      Array(2).fill(expect.stringMatching(/-[0-9a-f]{16}\.preview\.test unlisted$/)),
    );
  expect(() => parseReservedHosts(['shop.example.com=acme/shop:main'])).toThrow('HOST=OWNER/REPO:NAME');
});

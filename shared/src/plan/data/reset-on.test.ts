import { expect, test } from '@jest/globals';
import { planInputOf } from '../../../../test/harness/plan.ts';
import { planRevision } from '../plan.ts';

const config = { resetOn: 'db/migrations/', engines: { db: { image: 'local.test/postgres:17' } } };
const first = { 'db/migrations/1.sql': 'create table t;\n', 'db/migrations/2.sql': 'alter table t;\n' };

async function plan(files, state = {}) {
  return planRevision(await planInputOf({ 'slipway.yaml': config, ...files }, { state }));
}

test.each([
  ['nothing changes', first, undefined],
  ['a file is added', { ...first, 'db/migrations/3.sql': 'new' }, undefined],
  ['a file elsewhere changes', { ...first, 'db/migrations-notes.md': 'text' }, undefined],
  ['line ends change', { ...first, 'db/migrations/1.sql': 'create table t;\r\n' }, undefined],
  ['a file is edited', { ...first, 'db/migrations/2.sql': 'drop table t;\n' }, 'db/migrations/2.sql was edited'],
  ['a file is removed', { 'db/migrations/2.sql': 'alter table t;\n' }, 'db/migrations/1.sql was removed'],
  ['the folder is removed', {}, 'db/migrations/1.sql was removed, and 1 more changed'],
  ['resetOn is taken out', { 'slipway.yaml': { engines: config.engines } }, undefined],
])('resetOn, when %s', async (_, files, reason) => {
  const { revision: good } = await plan(first);
  const { reset, resetReason } = await plan(files, { good, migrations: good.resetOn.files });
  expect([reset, resetReason]).toEqual([reason && true, reason]);
});

test('a path of resetOn that was never there is refused', async () => {
  await expect(plan({ 'db/migration/1.sql': '' })).rejects.toThrow(
    'names db/migrations, where the repository has no file',
  );
});

test.each([
  ['seed', {}, 'once'],
  ['db_seeder', {}, 'once'],
  ['setup', { command: 'npm run db:seed' }, 'once'],
  ['init', { command: 'python manage.py loaddata users' }, 'once'],
  ['migrate', {}, undefined],
  ['seed', { command: "sh -c 'rake db:migrate db:seed'" }, undefined],
  ['init', { command: 'start-seedbox' }, undefined],
  ['seed', { 'x-slipway': { runs: 'on-change' } }, undefined],
  ['init', { 'x-slipway': { runs: 'once' } }, 'once'],
])('the Compose job %s with %j runs: %s', async (name, service, runs) => {
  const services = { [name]: { image: 'local.test/busybox:1', ...service } };
  const { revision } = planRevision(await planInputOf({ 'compose.yaml': { services } }));
  const { object } = revision.objects.find(({ object }) => object.kind === 'Job');
  expect(object.metadata.annotations?.['slipway.dev/runs']).toBe(runs);
});

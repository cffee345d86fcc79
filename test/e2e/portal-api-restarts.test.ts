// Two replicas on one PostgreSQL, through a rolling restart. The tests follow one another, as the restart's steps do.
import { readdir } from 'node:fs/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { becomes, endOfTask, gated, json, listed, openGate, site, startTask } from '../fixtures/portal-api/portal.ts';
import { until } from '../harness/cluster.ts';
import { confinedKubeconfig, get, uniqueRepo } from '../harness/slipway.ts';
import { startPostgres } from '../portal/backend/postgres.ts';
import { startPortal } from '../portal/start.ts';

const repo = `${uniqueRepo().replace('/', '-')}/shop`;
const branches = { main: site('echo old > /tmp/index.html'), slow: gated('new') };
let postgres, portal, second, third, update, task;

// Each step has a time limit of its own, since a Backstage takes long to start on a busy machine.
beforeAll(async () => void (postgres = await startPostgres()));

beforeAll(async () => {
  portal = await startPortal({
    cluster: { kubeconfigFile: confinedKubeconfig },
    repositories: { [repo]: { branches } },
    database: postgres.database,
    config: { slipway: { launch: { maxPerUser: 100 } } },
  });
});

beforeAll(async () => {
  [second] = await Promise.all([portal.addReplica(), portal.launch('teammate', { entityRef: 'shop', name: 'update' })]);
});

afterAll(async () => {
  try {
    const last = third ?? second ?? portal;
    const left = await listed(last, `repo=${repo}`);
    await Promise.all(left.map(({ name }) => last.api('admin', 'DELETE', `/environments/local/${name}`)));
  } finally {
    await portal?.stop();
    await postgres?.stop();
  }
});

const post = (replica, name) => replica.api('teammate', 'POST', '/launches', { entityRef: 'shop', ref: 'slow', name });
const read = (replica, { id }) => json(replica.api('teammate', 'GET', `/launches/${id}`));
const reaches = (replica, launch, what, check) =>
  until(`the launch ${what}`, async () => {
    const current = await read(replica, launch);
    return check(current) && current;
  });
const ends = (replica, launch) => reaches(replica, launch, 'to end', ({ state }) => state !== 'running');
/** Its latest attempt waits for its pod. */
const waits = (replica, launch, restarts = 0) =>
  reaches(replica, launch, 'to wait for its pod', ({ progress }) => {
    const restarted = progress.filter(({ message }) => message.includes('backend restarted'));
    return restarted.length === restarts && progress.at(-1)?.state === 'starting';
  });
const checkouts = async () => (await readdir(portal.workingDirectory)).filter((name) => name.startsWith('slipway-'));

test('of the same launch sent to both replicas at once, one is taken, and either can follow and stop it', async () => {
  const replicas = [portal, second, portal, second, portal, second];
  const replies = await Promise.all(replicas.map((replica) => post(replica, 'twice')));
  expect(replies.map(({ status }) => status).sort()).toEqual([202, 409, 409, 409, 409, 409]);
  const at = replies.findIndex(({ ok }) => ok);
  const [launch, other] = [await replies[at].json(), replicas[at] === portal ? second : portal];

  await waits(other, launch);
  expect((await other.api('teammate', 'POST', `/launches/${launch.id}/cancel`)).status).toBe(204);
  expect(await ends(other, launch)).toMatchObject({ error: 'The launch was stopped.', created: false });
  const removal = () => json(other.api('teammate', 'GET', `/environments/local/${launch.name}/removal`));
  expect(await until('its removal to be known', removal)).toMatchObject({ reason: 'deleted' });
});

test('the other replica finishes the launches of one that is shut down', async () => {
  const launches = await Promise.all(['first', 'update'].map((name) => json(post(portal, name))));
  await Promise.all(launches.map((launch) => waits(second, launch)));
  await portal.end('SIGTERM');
  // With one replica left, the task is sure to run on it.
  task = await startTask(second, await second.token('teammate'), { component: 'component:default/shop', ref: 'slow' });

  const finish = async (launch) => {
    await waits(second, launch, 1);
    await openGate(launch.name);
    const ended = await ends(second, launch);
    expect(ended).toMatchObject({ state: 'succeeded' });
    expect((await get(ended.url)).body).toBe('new\n');
  };
  [third] = await Promise.all([portal.addReplica(), ...launches.map(finish)]);
  update = launches[1];
});

test("when a replica dies, its launch goes on, its template's task ends, and no checkout is left", async () => {
  const [launch] = (await json(third.api('teammate', 'GET', '/launches'))).items.filter(
    ({ state }) => state === 'running',
  );
  const deleted = await json(post(second, 'deleted'));
  await Promise.all([waits(third, launch), waits(third, deleted)]);
  expect(await checkouts()).toHaveLength(2);
  await second.end('SIGKILL');
  await third.api('teammate', 'DELETE', `/environments/local/${deleted.name}`);

  await waits(third, launch, 1);
  await openGate(launch.name);
  expect(await ends(third, launch)).toMatchObject({ state: 'succeeded' });
  expect((await ends(third, deleted)).error).toContain('deleted meanwhile');
  expect(await endOfTask(third, task)).toContain(`/previews/local/${launch.name}`);
  await until('the checkouts to go', async () => (await checkouts()).length === 0);
  await becomes(third, update.name, 'ready');
});

import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { becomes, json, listed, site } from '../fixtures/portal-api/portal.ts';
import { kubectl, until } from '../harness/cluster.ts';
import { confinedKubeconfig, get, uniqueRepo } from '../harness/slipway.ts';
import { startPortal } from '../portal/start.ts';

const repo = `${uniqueRepo().replace('/', '-')}/shop`;
const branches = { main: site('echo up > /tmp/index.html'), slow: site('sleep 600 & wait') };
let portal;

beforeAll(async () => {
  portal = await startPortal({
    cluster: { kubeconfigFile: confinedKubeconfig },
    repositories: { [repo]: { branches } },
  });
});

afterAll(async () => {
  if (!portal) return;
  const left = await listed(portal, `repo=${repo}`);
  await Promise.all(left.map(({ name }) => portal.api('admin', 'DELETE', `/environments/local/${name}`)));
  await portal.stop();
});

async function interruptLaunch(signal) {
  const request = { entityRef: 'shop', ref: 'slow', name: signal };
  const { id, name } = await json(portal.api('teammate', 'POST', '/launches', request));
  await becomes(portal, name, 'deploying');
  await until('its route', () => kubectl('get', 'ingresses', '-n', `preview-${name}`, '-o', 'name'));
  await portal.restart(signal);
  return { name, read: () => json(portal.api('teammate', 'GET', `/launches/${id}`)) };
}

test('a launch that a crash or a shutdown cuts short ends as failed, is ready if it heals, and can be launched again', async () => {
  // The wait for the dead backend's lock passes while the second one restarts.
  const crashed = await interruptLaunch('SIGKILL');
  const stopped = await interruptLaunch('SIGTERM');
  const failure = { state: 'failed', created: true, error: expect.stringContaining('Launch it again') };
  expect(await stopped.read()).toMatchObject(failure);
  await until('the launch to be given up', async () => (await crashed.read()).state !== 'running');
  expect(await crashed.read()).toMatchObject(failure);

  await Promise.all(
    Object.entries({ SIGKILL: crashed, SIGTERM: stopped }).map(async ([signal, { name }]) => {
      expect(await becomes(portal, name, 'failed')).toMatchObject({ diagnosis: { cause: 'interrupted' } });
      const serve = ['exec', '-n', `preview-${name}`, 'deploy/web', '--', 'sh', '-c', 'httpd -p 8080 >/dev/null 2>&1'];
      await until('its pod to run', () => kubectl(...serve).then(() => true));
      expect((await becomes(portal, name, 'ready')).diagnosis).toBeUndefined();
      await kubectl('delete', 'pods', '--all', '-n', `preview-${name}`, '--wait=false');
      await becomes(portal, name, 'failed');
      const asleep = await json(portal.api('teammate', 'POST', `/environments/local/${name}/sleep`, {}));
      expect(asleep.status).toBe('sleeping');

      const again = await portal.launch('teammate', { entityRef: 'shop', name: signal });
      expect(again).toMatchObject({ state: 'succeeded', name });
      expect((await get(again.url)).body).toBe('up\n');
    }),
  );
});

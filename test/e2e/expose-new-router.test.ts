import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, test } from '@jest/globals';
import { connect, doctor, down, install, issueCredential, uninstall, up } from '../../shared/src/index.ts';
import { ROUTERS } from '../../shared/src/routing/routers/index.ts';
import { lighthouse } from '../fixtures/expose/made-up-router.ts';
import { adminKubeconfig, images, kubectlApply, until } from '../harness/cluster.ts';
import { objectsIn, pageEngine } from '../harness/preview.ts';
import { uniqueName } from '../harness/safety/installation.ts';
import { repository, uniqueRepo } from '../harness/slipway.ts';
import { definition } from '../cluster/crds.ts';
import { onTestFinished } from '../jest/extensions.ts';

ROUTERS.unshift(lighthouse);

test('a router that is added by one module and one line is detected, planned, granted, confined and checked', async () => {
  const apiVersion = 'lighthouse.example/v1';
  await kubectlApply(
    definition('lighthouse.example', ['v1'], 'Beam'),
    definition('lighthouse.example', ['v1'], 'Tower', {}, 'Cluster'),
  );
  await until('the new kinds', () =>
    kubectlApply({ apiVersion, kind: 'Tower', metadata: { name: 'north' } }).then(() => true),
  );

  // It stands in for the controller, and has no route for the first two requests.
  let requests = 0;
  const server = createServer((_, response) => (++requests > 2 ? response.end() : response.writeHead(404).end('dark')));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());

  const systemNamespace = uniqueName('lighthouse');
  const admin = connect({ kubeconfigFile: adminKubeconfig, systemNamespace });
  const exposure = { domain: 'preview.localhost', httpPort: server.address().port };
  const { settings, notes } = await install(admin, { exposure, nodeImage: images.node });
  const confined = connect({ kubeconfig: JSON.stringify((await issueCredential(admin)).kubeconfig), systemNamespace });
  const identity = { repo: uniqueRepo(), pr: 1 };
  onTestFinished(async () => {
    await down(admin, identity);
    await uninstall(admin);
    await Promise.all([admin.close(), confined.close()]);
  });
  expect(settings.exposure.router).toEqual({ kind: 'beam', dialect: 'lighthouse', tower: 'north' });
  expect(notes).toContain('Routes go through the Tower north.');

  const config = { engines: { web: pageEngine('echo hello') }, expose: { web: { port: 'http' } } };
  const { environment } = await up(confined, { identity, directory: repository({ 'slipway.yaml': config }) });
  const { host, unchecked } = environment.endpoints.web;
  expect(await objectsIn(environment, 'beams,ingresses')).toMatchObject([
    { kind: 'Beam', spec: { tower: 'north', host, service: 'web', port: 8080 } },
  ]);
  expect(unchecked).toBeUndefined();
  expect(requests).toBeGreaterThan(2);

  const metadata = { name: 'foreign', namespace: environment.namespace };
  await expect(
    confined.client.apply({ apiVersion, kind: 'Beam', metadata, spec: { host: 'shop.example' } }),
  ).rejects.toThrow('only use hosts one label under preview.localhost');

  expect(await doctor(admin)).toEqual(
    expect.arrayContaining([
      { check: 'router', level: 'ok', message: 'The Tower north takes the routes.' },
      expect.objectContaining({ check: 'dry-run', level: 'ok' }),
    ]),
  );
});

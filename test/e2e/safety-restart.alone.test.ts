import { connect, down, find, up } from '@slipway/core';
import { expect, test } from '@jest/globals';
import { restartApiServer } from '../harness/cluster.ts';
import { app } from '../harness/safety/app.ts';
import { confinedKubeconfig, get, uniqueRepo } from '../harness/slipway.ts';
import { onTestFinished } from '../jest/extensions.ts';

test('a deploy that is waiting for its pod outlasts a crash of the API server', async () => {
  const cluster = connect({ kubeconfigFile: confinedKubeconfig, systemNamespace: 'slipway-system' });
  const identity = { repo: uniqueRepo(), pr: 1 };
  onTestFinished(() => down(cluster, identity).then(cluster.close));
  let restarting: Promise<void> | undefined;
  const result = await up(cluster, {
    identity,
    directory: app('survivor', 'sleep 3'),
    onProgress(progress) {
      if (progress.type === 'engine' && progress.state === 'starting') restarting ??= restartApiServer();
    },
  });
  expect(restarting).toBeDefined();
  await restarting;
  expect(result.outcome).toBe('deployed');
  const { status, endpoints } = (await find(cluster, identity))!;
  expect([status, (await get(endpoints.web!.url)).body]).toEqual(['ready', 'survivor\n']);
});

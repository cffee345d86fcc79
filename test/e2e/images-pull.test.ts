import { expect, test } from '@jest/globals';
import { images, importImage, privateRegistry, tagImage } from '../harness/cluster.ts';
import { objectsIn, pageEngine, pageOf, preview } from '../harness/preview.ts';
import { installOwn } from '../harness/safety/installation.ts';
import { onTestFinished } from '../jest/extensions.ts';

test.concurrent('a service that runs the image which another builds gets the same code', async () => {
  const image = 'local.test/shared-image:latest';
  await importImage(image, { files: { version: 'released' } });
  await importImage('local.test/shared-image:new', { files: { version: 'pull request' } });
  const command = ['sh', '-c', 'cp /version /tmp/index.html; exec httpd -f -p 8080 -h /tmp'];
  const services = { web: { build: '.', image, command }, worker: { image, command, ports: ['8080:8080'] } };
  await using shop = preview({
    'compose.yaml': { services },
    Dockerfile: `FROM ${images.busybox}`,
    'slipway.yaml': { sources: [{ compose: 'compose.yaml' }], expose: { worker: { port: 8080 } } },
  });
  const environment = await shop.up(undefined, ['--image', 'web=local.test/shared-image:new']);
  expect(await pageOf(environment, 'worker')).toBe('pull request');
});

test.concurrent('the gate pulls a private image with "registries", and a password may hold any letter', async () => {
  await tagImage(images.node, 'local.test/private/node:24');
  const site = await installOwn('private-node', { flags: ['--node-image', 'local.test/private/node:24'] });
  onTestFinished(site.remove);
  await using shop = preview({}, site.env);
  const { server, username, password } = privateRegistry;
  const config = {
    engines: { web: pageEngine('echo hello') },
    expose: { web: { port: 'http', access: 'token' } },
    registries: {
      [server]: { username, password: '${{ secrets.PASSWORD }}' },
      'other.test': { username: 'zoë', password: '${{ secrets.OTHER }}' },
    },
  };
  const environment = await shop.up(config, ['--secret', `PASSWORD=${password}`, '--secret', 'OTHER=café-10€']);
  const secrets = await objectsIn(environment, 'secrets');
  const { data } = secrets.find(({ metadata }) => metadata.name === 'slipway-pull');
  const { auths } = JSON.parse(atob(data['.dockerconfigjson']));
  expect(Buffer.from(auths['other.test'].auth, 'base64').toString()).toBe('zoë:café-10€');
  const pods = await objectsIn(environment, 'pods');
  expect(pods.map(({ spec }) => spec.imagePullSecrets)).toEqual(Array(2).fill([{ name: 'slipway-pull' }]));
});

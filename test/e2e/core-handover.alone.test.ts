import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { useDefaultTraefik } from '../cluster/edge.ts';
import { keepCalling, readEveryWay, shopFiles } from '../fixtures/handover/shop.ts';
import { images } from '../harness/cluster.ts';
import { objectsIn, pageEngine, pageOf, preview } from '../harness/preview.ts';
import { installOwn, type Installation } from '../harness/safety/installation.ts';
import { writeFiles } from '../harness/slipway.ts';

async function answersOf(environment, endpoint = 'web') {
  const answers = new Set();
  for (let count = 0; count < 6; count++) answers.add(await pageOf(environment, endpoint));
  return [...answers];
}

test('right after an update, an engine reaches only the new version of another', async () => {
  await using app = preview();
  const relay = `const http = require('http');
    http.createServer((_, reply) => {
      const request = http.get('http://api:8080', { agent: false, timeout: 500 }, (answer) => answer.pipe(reply));
      request.on('timeout', () => request.destroy()).on('error', (error) => reply.end(error.code));
    }).listen(8080);`;
  const web = { image: images.node, command: ['node', '-e', relay], ports: { http: 8080 }, needs: ['api'] };
  for (const version of ['1', '2', '3']) {
    const engines = { web, api: pageEngine(`echo ${version}`) };
    const environment = await app.up({ engines, expose: { web: { port: 8080 } } });
    expect(await answersOf(environment)).toEqual([version]);
  }
});

test('right after a first deploy, an engine reaches one that started later', async () => {
  await using app = preview();
  const relay = `require('http').createServer((_, reply) =>
    fetch('http://api:8080').then((answer) => answer.text(), (error) => error.cause.code).then((text) => reply.end(text)),
  ).listen(8080);`;
  const web = { image: images.node, command: ['node', '-e', relay], ports: { http: 8080 } };
  const environment = await app.up({
    engines: { web, api: pageEngine('sleep 1; echo api') },
    expose: { web: { port: 8080 } },
  });
  expect(await answersOf(environment)).toEqual(['api']);
});

test('right after an update of a Compose file, a name leads to the new version', async () => {
  await using app = preview();
  const serve = (text) => ['sh', '-c', `mkdir /tmp/cgi-bin; ${text}; exec httpd -f -p 8080 -h /tmp`];
  const script = 'printf "#!/bin/sh\\necho\\nwget -qO- api:8080" >/tmp/cgi-bin/call; chmod +x /tmp/cgi-bin/call';
  for (const version of ['1', '2']) {
    const web = { image: images.busybox, command: serve(script), ports: ['8080:8080'] };
    const api = { image: images.busybox, command: serve(`echo ${version} >/tmp/index.html`), expose: ['8080'] };
    writeFiles(app.cwd, { 'compose.yaml': { services: { web, api } } });
    const { endpoints } = await app.up();
    expect(await answersOf({ endpoints: { web: { url: `${endpoints.web.url}/cgi-bin/call` } } })).toEqual([version]);
  }
});

describe('behind a Traefik that batches changes for its usual 2 s', () => {
  let restoreTraefik: () => Promise<void>;
  let installation: Installation;
  const own = () => preview({}, installation.env);

  beforeAll(async () => {
    restoreTraefik = await useDefaultTraefik();
    installation = await installOwn('batches');
  });
  afterAll(async () => {
    await restoreTraefik();
    await installation.remove();
  });

  test('right after an update, the URL serves only the new version', async () => {
    await using app = own();
    for (const version of ['1', '2']) {
      const web = {
        ...pageEngine(''),
        command: ['sh', '-c', `echo ${version} >/tmp/index.html; httpd -f -p 8080 -h /tmp`],
      };
      const environment = await app.up({ engines: { web }, expose: { web: { port: 8080 } } });
      expect(await answersOf(environment)).toEqual([version]);
    }
  });

  test('every way to an engine leads to this revision after up, a rollback, restart and wake', async () => {
    await using app = own();
    const deploy = (version, more?) => (writeFiles(app.cwd, shopFiles(version, more)), app.run('up', ['--json']));
    const environment = JSON.parse((await deploy('v1')).stdout);
    const token = (await app.run('token')).stdout;
    const versions = async () =>
      (await readEveryWay(environment, token)).map(({ way, version }) => `${way} ${version}`);
    const everyWay = (version) => ['url', 'gate', 'service', 'waypoint', 'sidecar'].map((way) => `${way} ${version}`);
    expect(await versions()).toEqual(everyWay('v1'));

    // The calls go on throughout, so that every hop has a connection that it keeps alive.
    await using calls = keepCalling(environment, token);
    expect(await deploy('v2')).toMatchObject({ exitCode: 0 });
    expect(await versions()).toEqual(everyWay('v2'));
    expect(calls.failures).toEqual([]);

    expect((await deploy('v3', { crashes: true })).stderr).toContain('running again');
    expect(await versions()).toEqual(everyWay('v2'));
    expect(calls.failures).toEqual([]);

    const podsOf = async () =>
      Object.fromEntries((await readEveryWay(environment, token)).map((one) => [one.way, one.pod]));
    const before = await podsOf();
    expect(await app.run('restart', ['--engine', 'docs'])).toMatchObject({ exitCode: 0 });
    const { gate, waypoint } = await podsOf();
    expect(gate).toMatch(/^docs-/);
    expect([gate === before.gate, waypoint]).toEqual([false, gate]);

    await app.run('sleep');
    expect(await app.run('wake')).toMatchObject({ exitCode: 0 });
    expect(await versions()).toEqual(everyWay('v2'));
    const names = (await objectsIn(environment, 'services,ingresses')).map(({ metadata }) => metadata.name);
    expect(names.filter((name) => name.includes('marker'))).toEqual([]);
  }, 420_000);

  test('right after a deploy, a path on a shared host reaches its own engine', async () => {
    await using app = own();
    const page = (text) => pageEngine(`mkdir /tmp/api; echo ${text} >/tmp/api/index.html`);
    const expose = { web: { port: 8080 }, api: { port: 8080, host: 'web', path: '/api/' } };
    await app.up({ engines: { web: page('web') }, expose: { web: expose.web } });
    const { endpoints } = await app.up({ engines: { web: page('web'), api: page('api') }, expose });
    const slashed = { endpoints: { api: { url: `${endpoints.web.url}/api/` } } };
    expect(await answersOf(slashed, 'api')).toEqual(['api']);
    await app.up({ engines: { web: page('web'), api: page('api') }, expose: { web: expose.web } });
    expect(await answersOf(slashed, 'api')).toEqual(['web']);
  });
});

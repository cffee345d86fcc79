import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { images, kubectl, kubectlJson } from '../harness/cluster.ts';
import { pageEngine, pageOf, preview } from '../harness/preview.ts';
import { installOwn, type Installation } from '../harness/safety/installation.ts';

async function answersOf(environment, endpoint = 'web') {
  const answers = new Set();
  for (let count = 0; count < 6; count++) answers.add(await pageOf(environment, endpoint));
  return [...answers];
}

async function restartTraefik(args) {
  const patch = [{ op: 'replace', path: '/spec/template/spec/containers/0/args', value: args }];
  await kubectl('patch', '-n', 'edge', 'deployment/traefik', '--type=json', '-p', JSON.stringify(patch));
  await kubectl('rollout', 'status', '-n', 'edge', 'deployment/traefik', '--timeout=120s');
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

describe('behind a Traefik that batches changes for its usual 2 s', () => {
  let args: string[];
  let installation: Installation;
  const own = () => preview({}, installation.env);

  beforeAll(async () => {
    const { spec } = await kubectlJson<{ spec }>('get', '-n', 'edge', 'deployment/traefik');
    args = spec.template.spec.containers[0].args;
    await restartTraefik(args.filter((arg) => !arg.includes('throttle')));
    installation = await installOwn('batches');
  });
  afterAll(async () => {
    await restartTraefik(args);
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

  test('right after a deploy, a path on a shared host reaches its own engine', async () => {
    await using app = own();
    const page = (text) => pageEngine(`mkdir /tmp/api; echo ${text} >/tmp/api/index.html`);
    const expose = { web: { port: 8080 }, api: { port: 8080, host: 'web', path: '/api/' } };
    await app.up({ engines: { web: page('web') }, expose: { web: expose.web } });
    const { endpoints } = await app.up({ engines: { web: page('web'), api: page('api') }, expose });
    const slashed = { endpoints: { api: { url: `${endpoints.web.url}/api/` } } };
    expect(await answersOf(slashed, 'api')).toEqual(['api']);
  });
});

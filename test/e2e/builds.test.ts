import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from '@jest/globals';
import { adminKubeconfig, images, privateRegistry, registries, toolsPath } from '../harness/cluster.ts';
import { objectsIn, pageOf, podsOf, preview } from '../harness/preview.ts';
import { installOwn } from '../harness/safety/installation.ts';
import { get, repository, slipway, writeFiles } from '../harness/slipway.ts';
import { expectWithNote, onTestFinished } from '../jest/extensions.ts';

const SERVE = 'CMD ["httpd", "-f", "-p", "8080", "-h", "/www"]';
const NO_BUILDER = { DOCKER_HOST: 'unix:///dev/null' };
const howOf = ({ builds }) => Object.fromEntries(Object.entries<{ how }>(builds).map(([name, { how }]) => [name, how]));
const tagsOf = async (name: string) =>
  (await (await fetch(`http://${registries.open}/v2/${name}/tags/list`)).json()).tags;

test.concurrent('a push makes only what changed, and restarts only that', async () => {
  const services = {
    web: {
      build: { context: 'web', args: ['API_URL', 'FLAVOUR=mint'], secrets: ['npmrc'] },
      ports: ['8080:8080'],
    },
    api: { build: '.', image: 'local.test/released-api:latest', ports: ['4000:8080'] },
    worker: { image: 'local.test/released-api', command: 'sleep 9999' },
    migrate: { build: '.', command: 'true', 'x-slipway': { kind: 'job' } },
  };
  await using shop = preview({
    'compose.yaml': { services, secrets: { npmrc: { environment: 'NPM_TOKEN' } } },
    'slipway.yaml': {
      sources: [{ compose: 'compose.yaml', env: { API_URL: '${{ expose.api.url }}' } }],
      expose: { web: { port: 8080 }, api: { port: 8080 } },
    },
    'web/Dockerfile': `FROM ${images.busybox}
      ARG API_URL FLAVOUR
      RUN --mount=type=secret,id=npmrc mkdir /www && echo $API_URL $FLAVOUR $(wc -c </run/secrets/npmrc) >/www/built
      COPY index.html /www/
      ${SERVE}`,
    'web/index.html': 'first',
    Dockerfile: `FROM ${images.busybox}\nCOPY . /www\n${SERVE}`,
    '.dockerignore': 'web',
    '.git/config': 'the token of the workflow',
    'index.html': 'api',
  });
  const args = ['--secret', 'NPM_TOKEN=twelve-chars', '--registry', `${registries.open}/${shop.repo}`];

  const planned = await shop.run('plan', args);
  expect(planned.stderr).toContain('The image of web is yet to be made.');
  expect(await tagsOf(`${shop.repo}/web`)).toBeUndefined();

  const first = await shop.up(undefined, [...args, '--sha', 'aaaaaaa']);
  expect(howOf(first)).toEqual({ web: 'built', api: 'built', worker: 'built', migrate: 'built' });
  expect(first.builds.migrate.image).toBe(first.builds.api.image);
  const { web, api } = first.endpoints;
  expect((await get(`${web.url}/built`)).body).toBe(`${api.url} mint 12\n`);
  expect((await get(`${api.url}/.git/config`)).status).toBe(404);
  const worker = (await objectsIn(first, 'deployments')).find(({ metadata }) => metadata.name === 'worker');
  expect(worker.spec.template.spec.containers[0].image).toBe(first.builds.api.image);
  const before = await podsOf(first);

  writeFiles(shop.cwd, { 'web/index.html': 'second', '.git/config': 'another token' });
  const pushed = await shop.run('up', [...args, '--sha', 'bbbbbbb', '--json'], { env: NO_BUILDER });
  expectWithNote(pushed.exitCode, pushed.stderr).toBe(0);
  expect(howOf(JSON.parse(String(pushed.stdout)))).toEqual({
    web: 'patched',
    api: 'reused',
    worker: 'reused',
    migrate: 'reused',
  });
  expect(await pageOf(first)).toBe('second');
  const after = await podsOf(first);
  expect(after.web).not.toBe(before.web);
  expect({ ...after, web: before.web }).toEqual(before);

  const failing = 'RUN --mount=type=secret,id=npmrc echo "401 for $(cat /run/secrets/npmrc)"; exit 3';
  writeFiles(shop.cwd, { 'web/Dockerfile': `FROM ${images.busybox}\n${failing}` });
  const failed = await shop.tryUp(undefined, args);
  expect(failed.exitCode).toBe(1);
  expect(failed.stderr).toMatch(/The build of web failed at \[.*2\/2\] RUN .*\nIts last lines:\n {2}401 for \*+\n?$/);
  expect(await shop.json('status')).toMatchObject({ status: 'ready', commit: { sha: 'bbbbbbb' } });
  expect(await podsOf(first)).toEqual(after);
});

test.concurrent(
  'an engine and a manifest are built once for all pull requests, unless "images" overrides',
  async () => {
    const pod = { containers: [{ name: 'api', image: 'ghcr.io/acme/api:1.2', imagePullPolicy: 'Never' }] };
    const shop = preview({
      'slipway.yaml': {
        engines: { web: { build: 'web' } },
        sources: [{ manifests: 'pod.yaml' }],
        builds: { 'ghcr.io/acme/api': { context: 'api', dockerfile: 'Prod', target: 'slim', args: { N: 1 } } },
      },
      'pod.yaml': { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'api' }, spec: pod },
      'web/Dockerfile': `FROM ${images.busybox}\nENV A=1`,
      'api/Prod': `FROM ${images.busybox} AS slim\nARG N\nRUN [ $N = 1 ]\nFROM slim\nRUN false`,
    });
    const { builds } = await shop.json('build');
    expect(howOf({ builds })).toEqual({ web: 'built', 'ghcr.io/acme/api': 'built' });
    expect(await shop.listed()).toEqual([]);

    const other = ['--repo', shop.repo, '--pr', '2', '--json'];
    const json = async (...args: string[]) =>
      JSON.parse(String((await slipway([...args, ...other], { cwd: shop.cwd, env: NO_BUILDER })).stdout));
    expect(await json('build', '--image', `web=${images.busybox}`)).toEqual({
      builds: { 'ghcr.io/acme/api': { ...builds['ghcr.io/acme/api'], how: 'reused' } },
    });
    const { objects } = await json('plan');
    expect(objects.find(({ kind }) => kind === 'Pod').spec.containers).toMatchObject([
      { image: builds['ghcr.io/acme/api'].image, imagePullPolicy: 'IfNotPresent' },
    ]);

    const refusalOf = async (config: object, env = {}) =>
      (await shop.tryUp(config, ['--secret', 'KEY=hush-hush'], { env })).stderr;
    expect(
      await refusalOf({ engines: { web: { build: { context: 'web', args: { KEY: '${{ secrets.KEY }}' } } } } }),
    ).toMatch(/^slipway.yaml:\d+: The build argument KEY of web holds secrets.KEY.*--mount=type=secret/);
    expect(await refusalOf({ sources: [{ manifests: 'pod.yaml' }], builds: { 'ghcr.io/acme/apy': 'web' } })).toContain(
      'Did you mean "ghcr.io/acme/api"',
    );
    expect(await refusalOf({ engines: { web: { build: 'web' } } }, { SLIPWAY_REGISTRY: '' })).toContain('--registry');
  },
);

test.concurrent('a private image is refused before its build until the installation can pull it', async () => {
  const site = await installOwn('builds', { flags: ['--registry', `${registries.private}/previews`] });
  onTestFinished(site.remove);
  const { username, password } = privateRegistry;
  const auths = { [registries.private]: { auth: btoa(`${username}:${password}`) } };
  const env = { ...site.env, SLIPWAY_REGISTRY: '', DOCKER_CONFIG: repository({ 'config.json': { auths } }) };
  const config = { engines: { web: { build: '.', ports: { http: 8080 } } }, expose: { web: { port: 'http' } } };
  const files = { Dockerfile: `FROM ${images.busybox}\nCOPY index.html /www/\n${SERVE}`, 'index.html': 'private' };
  await using shop = preview(files, env);

  const refused = await shop.tryUp(config);
  expect(refused.stderr).toContain(`| slipway install --pull-login ${registries.private}=USERNAME`);
  expect(refused.stderr).not.toContain('building');
  const unsigned = await shop.run('build', [], { env: { DOCKER_CONFIG: repository() } });
  expect(unsigned.stderr).toContain(`docker login ${registries.private}`);

  const login = ['install', '--pull-login', `${registries.private}=${username}`];
  await site.run(login, { input: `${password}\n`, env: { KUBECONFIG: adminKubeconfig }, reject: true });
  const environment = await shop.up();
  expect(await pageOf(environment)).toBe('private');
  const [{ spec }] = await objectsIn(environment, 'pods');
  expect(spec.imagePullSecrets).toEqual([{ name: 'slipway-pull' }]);
  expect(JSON.parse(readFileSync(`${env.DOCKER_CONFIG}/config.json`, 'utf8'))).toEqual({ auths });
});

test.concurrent('after init, a chart from helm create serves the Dockerfile beside it', async () => {
  await using shop = preview({
    Dockerfile: `FROM ${images.busybox}\nCOPY index.html /www/\nEXPOSE 8080\n${SERVE}`,
    'index.html': 'not nginx',
  });
  await execa('helm', ['create', 'chart'], { cwd: shop.cwd, env: { PATH: toolsPath } });
  const { stdout } = await slipway(['init'], { cwd: shop.cwd });
  expect(stdout).toMatch(/Dockerfile builds the image that it calls nginx.*The config plans/s);
  const environment = await shop.up();
  expect(await pageOf(environment, Object.keys(environment.endpoints)[0])).toBe('not nginx');
});

test.concurrent('a value of a .env that Git ignores is never shown, nor built into an image', async () => {
  const web = { build: { args: { NPM_TOKEN: '${NPM_TOKEN}' } }, environment: ['DSN'], ports: ['3000:3000'] };
  const shop = preview({
    'compose.yaml': { services: { web } },
    Dockerfile: `FROM ${images.busybox}\nARG NPM_TOKEN\nRUN true`,
    '.env': 'NPM_TOKEN=made-up-token\nDSN=made-up-address',
    '.gitignore': '.env',
  });
  await execa('git', ['init', '-q'], { cwd: shop.cwd });
  const [planned, built] = await Promise.all([shop.run('plan'), shop.run('build')]);
  expect([planned, built].map(({ stdout, stderr }) => `${stdout}${stderr}`).join()).not.toContain('made-up');
  expect(planned.exitCode).toBe(0);
  expect(built.stderr).toContain('NPM_TOKEN of web comes from a file that Git ignores');
});

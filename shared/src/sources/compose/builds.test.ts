import { expect, test } from '@jest/globals';
import { folderWith } from '../../../../test/sources/folder.ts';
import { reference } from '../../config/references.ts';
import { targetOf } from '../../kube/names.ts';
import { loadSpec } from '../spec.ts';

const identity = { repo: 'acme/shop', pr: 1 };
const load = (files: Record<string, string | object>, request = {}) =>
  loadSpec({ identity, directory: folderWith(files), ...request }, targetOf({ systemNamespace: 'slipway' }, identity));

test('every build setting counts', async () => {
  const build = {
    context: 'web',
    dockerfile: 'docker/Prod',
    target: 'app',
    args: ['SENTRY_DSN', 'UNSET', 'API=${API}/v1'],
    additional_contexts: ['shared=./shared', 'tools=docker-image://acme/tools:1'],
    secrets: ['npmrc', { source: 'key', target: 'deploy' }, 'absent'],
    labels: ['team=shop'],
    ssh: ['default'],
    extra_hosts: ['mirror:10.0.0.1'],
    shm_size: '1k',
    ulimits: { nofile: { soft: 1, hard: 2 } },
    network: 'none',
    no_cache: true,
  };
  const secrets = { npmrc: { environment: 'NPM_TOKEN' }, key: { file: 'key.txt' }, absent: { file: 'absent.txt' } };
  const { engines, notes } = await load(
    {
      'deploy/compose.yaml': { services: { web: { build, platform: 'arm64' } }, secrets },
      'deploy/web/docker/Prod': 'FROM scratch AS app',
      'deploy/shared/a': '',
      'deploy/key.txt': 'a key',
    },
    { config: 'deploy/compose.yaml', vars: { SENTRY_DSN: 'dsn', API: 'api' }, secrets: { NPM_TOKEN: 'token' } },
  );
  expect(engines.web!.build).toEqual({
    context: 'deploy/web',
    dockerfile: 'deploy/web/docker/Prod',
    target: 'app',
    args: { SENTRY_DSN: 'dsn', API: 'api/v1' },
    contexts: { shared: 'deploy/shared', tools: 'docker-image://acme/tools:1' },
    bases: {},
    secrets: { npmrc: reference('secrets.NPM_TOKEN'), deploy: 'a key' },
    labels: { team: 'shop' },
    ssh: ['default'],
    flags: ['--network=none', '--shm-size=1024', '--add-host=mirror:10.0.0.1', '--ulimit=nofile=1:2'],
    noCache: true,
    platforms: ['linux/arm64'],
    origin: expect.objectContaining({ file: 'deploy/compose.yaml' }),
  });
  expect(notes.join()).toContain('without the secret absent. Supply ABSENT');
});

test("a build may start from another service's, by a context or by its image's name", async () => {
  const services = {
    base: { build: 'base', image: 'shop-base', profiles: ['build'] },
    api: { build: { context: 'api', additional_contexts: { common: 'service:base' } } },
    web: { build: 'web' },
    twin: { image: 'docker.io/library/shop-base:latest' },
  };
  const { engines } = await load({
    'compose.yaml': { services },
    'base/Dockerfile': 'FROM scratch\nEXPOSE 81',
    'api/Dockerfile': 'FROM common',
    'web/Dockerfile': 'FROM shop-base:latest',
  });
  expect(engines.api!.build!.bases).toMatchObject({ common: { context: 'base' } });
  expect(engines.web!.build!.bases).toMatchObject({ 'shop-base': { context: 'base' } });
  expect(engines.web!.imageFacts!.ports).toEqual([{ port: 81, protocol: 'tcp' }]);
  expect(engines.twin!.build).toMatchObject({ context: 'base' });
});

test.each([
  [{ privileged: true }, 'privileges on the builder'],
  [{ secrets: ['npmr'] }, 'Did you mean "npmrc"'],
  [{ additional_contexts: { own: 'service:web' } }, 'needs its own result'],
  [{ additional_contexts: { home: '/root' } }, 'outside the repository'],
  [{ dockerfile: '../../etc/passwd' }, 'outside the repository'],
  [{ contxt: '.' }, 'contxt'],
])('the build %j is refused', async (build, reason) => {
  const project = { services: { web: { build } }, secrets: { npmrc: { environment: 'A' } } };
  await expect(load({ 'compose.yaml': project, Dockerfile: 'FROM scratch' })).rejects.toThrow(reason);
});

import { describe, expect, test } from '@jest/globals';
import { mirrorRegistry } from '../../../../test/fixtures/images/registry.ts';
import { planCompose, refusalOf } from '../../../../test/sources/compose.ts';

test('everything that a file must change is refused at once, in its own keys', async () => {
  const compose = `services:
  web:
    image: acme/web:\${TAG}
    privileged: true
    volumes:
      - \${DATA_DIR}:/data
      - /srv/files:/files
    env_file: missing.env
  agent:
    image: acme/agent
    network_mode: host
    port: [80]
    depends_on: [wbe]
    environment: { KEY: '\${KEY:?ask the team}' }
  idle:
    profiles: [tools]
    image: acme/idle
    volumes: ['\${ALSO_UNSET}:/data']
`;
  expect(await refusalOf(compose)).toEqual(
    [
      /^compose.yaml:3: services.web.image .* TAG has no value/,
      /^compose.yaml:4: services.web.privileged .* Remove it, or leave the service out with "skip"/,
      /^compose.yaml:5: services.web.volumes mounts \/srv\/files of the host.* data:\/files/,
      /^compose.yaml:6: services.web.volumes\[0\] is "\${DATA_DIR}:\/data", and DATA_DIR has no value/,
      /^compose.yaml:8: services.web.env_file .* missing.env.example/,
      /^compose.yaml:11: services.agent.network_mode .* "ports"/,
      /^compose.yaml:12: services.agent.port .* Did you mean "ports"/,
      /^compose.yaml:13: services.agent.depends_on names "wbe"/,
      /^compose.yaml:14: The variable KEY needs a value \(ask the team\)/,
    ].map((line) => expect.stringMatching(line)),
  );
});

test('what a preview can do without is left out and reported', async () => {
  const socket = ['/var/run/docker.sock:/var/run/docker.sock'];
  const { spec, notes, podOf } = await planCompose({
    web: {
      image: 'acme/web',
      cap_add: ['SYS_PTRACE', 'DAC_READ_SEARCH'],
      security_opt: ['seccomp:unconfined'],
      ipc: 'host',
      volumes: ['~/.m2:/root/.m2'],
    },
    updater: { image: 'containrrr/watchtower', volumes: socket },
    certs: { image: 'certbot/certbot' },
    tunnel: { image: 'cloudflare/cloudflared' },
    e2e: { image: 'acme/e2e', depends_on: ['web'] },
  });
  expect(Object.keys(spec.engines)).toEqual(['web']);
  expect(notes.match(/is left out/g)).toHaveLength(8);
  expect(podOf('web').containers[0].securityContext.capabilities.add).toEqual(['DAC_OVERRIDE']);
});

test.each<[string, object, string, string | undefined]>([
  [
    'load-demo-data',
    { image: 'redis:7', restart: 'no', entrypoint: ['sh', '-c', 'redis-cli rpush rows a'] },
    'job',
    'once',
  ],
  ['fetch-model', { restart: 'no', command: 'node /app/fetch.js' }, 'job', undefined],
  ['create-tables', { deploy: { restart_policy: { condition: 'none' } } }, 'job', undefined],
  ['schema', { command: 'python manage.py migrate' }, 'job', undefined],
  ['seed', {}, 'job', 'once'],
  ['seed', { 'x-slipway': { runs: 'on-change' } }, 'job', 'on-change'],
  ['seed', { command: 'sh -c "migrate && seed"' }, 'job', undefined],
  ['backend', { command: 'sh -c "manage.py migrate && gunicorn shop"' }, 'service', undefined],
  ['worker', { restart: 'no' }, 'service', undefined],
  ['mailer', { restart: 'no', command: 'celery -A shop worker' }, 'service', undefined],
  ['toolbox', { restart: 'no', command: 'sleep infinity' }, 'service', undefined],
  ['store', { image: 'redis:7', restart: 'no' }, 'stateful', undefined],
])('%s with %j is a %s that runs %s', async (name, service, kind, runs) => {
  const { spec } = await planCompose({ [name]: { image: 'acme/shop', ...service } });
  expect([spec.engines[name]!.kind, spec.engines[name]!.runs]).toEqual([kind, runs]);
});

test('"restart: no" says nothing where the servers have it too', async () => {
  const { spec } = await planCompose({
    web: { image: 'a', restart: 'no', ports: ['80:80'] },
    mailer: { image: 'a', restart: 'no' },
  });
  expect(spec.engines.mailer!.kind).toBe('service');
});

describe('an image', () => {
  const check = { Test: ['CMD', '/check'], Timeout: 5e9 };
  const passwd = { 'etc/passwd': 'unit:x:101:102::/:/bin/sh\n', 'etc/group': 'staff:x:50:\n' };

  test('gives the ports, health check, user and addresses that the file leaves out', async () => {
    const registry = await mirrorRegistry();
    registry.publish('vendor/store:1', { ExposedPorts: { '7700/tcp': {} } });
    registry.publish(
      'acme/web:1',
      { ExposedPorts: { '80/tcp': {} }, Healthcheck: check, Env: ['API=http://localhost:8000/api'] },
      [passwd],
    );
    const { spec, envOf, endpoints } = await planCompose({
      store: { image: 'vendor/store:1' },
      web: { image: 'acme/web:1', ports: ['8000:80'], user: 'unit' },
      worker: { image: 'acme/web:1', command: 'work', user: 'unit:staff' },
    });
    expect(spec.engines).toMatchObject({
      store: { ports: { 'tcp-7700': { port: 7700 } }, ready: { port: 7700 } },
      web: { ready: { command: ['/check'], timeout: '5s' }, user: '101:102' },
      worker: { ready: false, user: '101:50' },
    });
    expect(envOf('web').API).toBe(`${endpoints.web!.url}/api`);
    expect(await refusalOf({ web: { image: 'acme/web:1', user: 'node' } })).toEqual([
      expect.stringContaining('has no such user'),
    ]);
  });

  test("that can't be read leaves a well-known database its usual port", async () => {
    const { objects } = await planCompose({ db: { image: 'postgres:17' } });
    expect(objects.find(({ kind }) => kind === 'Service').spec.ports).toMatchObject([{ port: 5432 }]);
  });
});

describe('an override file', () => {
  const files = {
    'api/Dockerfile': 'FROM node AS dev\nFROM dev AS production\n',
    'api/src/server.js': '',
    'compose.override.yaml': {
      services: {
        api: {
          build: { target: 'dev' },
          command: 'node --watch src/server.js',
          environment: { NODE_ENV: 'development', PASSWORD: 'local' },
          ports: ['4000:4000'],
          volumes: ['./api/src:/app/src', './api/uploads:/app/uploads'],
        },
      },
    },
  };
  const services = { api: { build: { context: 'api', target: 'production' } } };
  const request = { images: { api: 'acme/api:1' } };

  test('counts, but for its switch to the stage for hot reloading', async () => {
    const { spec, notes } = await planCompose(services, files, request);
    expect(spec.engines.api).toMatchObject({ args: undefined, pod: { mounts: [{ path: '/app/uploads' }] } });
    expect(spec.engines.api!.env).toEqual({ PASSWORD: 'local' });
    expect(Object.keys(spec.expose)).toEqual(['api']);
    expect(notes).toContain('switches api to a build stage for development');
  });

  test('counts whole where the config names it', async () => {
    const config = { sources: [{ compose: ['compose.yaml', 'compose.override.yaml'] }] };
    const { spec } = await planCompose(services, { ...files, 'slipway.yaml': config }, request);
    expect(spec.engines.api!.args).toContain('--watch');
  });

  test('has its example stand in where no port is published without it', async () => {
    const example = { 'compose.override.yaml.example': { services: { web: { ports: ['8000:8080'] } } } };
    expect((await planCompose({ web: { image: 'acme/web' } }, example)).endpoints).toMatchObject({
      web: { servicePort: 8080 },
    });
  });
});

test.each([
  [{ image: 'curlimages/curl', command: '-X POST http://web/warm', restart: 'on-failure:3' }, 'job'],
  [{ image: 'acme/tools', entrypoint: 'sh -c "make-bucket; exit 0;"' }, 'job'],
  [{ image: 'curlimages/curl', command: 'sh -c "while true; do curl web; sleep 5; done"' }, 'service'],
])('%j runs as a %s', async (service, kind) => {
  expect((await planCompose({ helper: service })).spec.engines.helper.kind).toBe(kind);
});

test('an image whose variable has no value is refused as that', async () => {
  expect(await refusalOf({ web: { image: '${IMAGE}' } })).toEqual([
    expect.stringContaining('services.web.image is empty'),
  ]);
});

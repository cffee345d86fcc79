import { describe, expect, test } from '@jest/globals';
import { folderWith } from '../../../../test/sources/folder.ts';
import { targetOf } from '../../kube/names.ts';
import { loadSpec } from '../spec.ts';
import { reference } from '../../config/references.ts';
import { stubEnv } from '../../../../test/jest/extensions.ts';

const identity = { repo: 'acme/shop', pr: 1 };
const load = (files: Record<string, string | object>, request = {}) =>
  loadSpec(
    { identity, directory: folderWith(files), ...request },
    targetOf({ systemNamespace: 'slipway-system' }, identity),
  );
const project = (services: object, files = {}, request = {}) =>
  load({ 'compose.yaml': { services }, ...files }, request);
const web = (service: object, files = {}, request = {}) =>
  project({ web: { image: 'nginx', ...service } }, files, request);

test('the override file is read without being named', async () => {
  const { engines } = await load({
    'docker-compose.yml': { services: { web: { image: 'a' } } },
    'docker-compose.override.yml': { services: { web: { image: 'b' } } },
  });
  expect(engines.web!.image).toBe('b');
});

test("interpolation sees vars, secrets and .env, and never the runner's variables", async () => {
  stubEnv({ OF_THE_RUNNER: 'private' });
  const environment = ['A=$A', 'B=$B', 'C=$C', 'D=$OF_THE_RUNNER', 'OF_THE_RUNNER'];
  const { engines, notes } = await web(
    { environment },
    { '.env': 'A=file\nB=file\nC=file' },
    { vars: { B: 'var' }, secrets: { C: 'hidden' } },
  );
  expect(engines.web!.env).toEqual({ A: 'file', B: 'var', C: reference('secrets.C'), D: '' });
  expect(notes.join()).toContain('no value, so they are empty: OF_THE_RUNNER');
});

test('a service waits for what it depends on, and one that must complete is a job', async () => {
  const { engines } = await project({
    web: {
      image: 'nginx',
      depends_on: {
        load_data: { condition: 'service_completed_successfully' },
        gone: { condition: 'service_started', required: false },
      },
    },
    load_data: { image: 'postgres', depends_on: { db: { condition: 'service_healthy' } } },
    db: { image: 'postgres', healthcheck: { test: 'pg_isready', start_period: '5m' } },
    migrate: { image: 'acme/web' },
    'init-watcher': { image: 'acme/web', 'x-slipway': { kind: 'service' } },
  });
  expect(engines).toMatchObject({
    web: { kind: 'service', needs: ['load-data'] },
    'load-data': { kind: 'job', needs: ['db'] },
    db: { kind: 'stateful', anyPort: true, ready: { command: ['/bin/sh', '-c', 'pg_isready'] } },
    migrate: { kind: 'job' },
    'init-watcher': { kind: 'service' },
  });
});

test('profiles and skip choose the services', async () => {
  const services = {
    web: { image: 'a', depends_on: ['proxy'] },
    proxy: { image: 'a', privileged: true },
    one: { image: 'a', profiles: ['x'] },
    two: { image: 'a', profiles: ['y'] },
  };
  const { engines, notes } = await project(services, {
    'slipway.yaml': { sources: [{ compose: '.', profiles: 'x', skip: 'proxy' }] },
  });
  expect(Object.keys(engines)).toEqual(['web', 'one']);
  expect(engines.web!.needs).toEqual([]);
  expect(notes.join()).toContain('proxy, two');
});

describe('a published port', () => {
  test.each([
    ['site', 'nginx:1', '8080:80', true],
    ['app', 'acme/shop', '3000:3000', true],
    ['vote', 'acme/vote', '5000:80', true],
    ['app', 'acme/shop', '127.0.0.1:3000:3000', true],
    ['app', 'acme/shop', '9229:9229', false],
    ['app', 'acme/shop', '8080:8080/udp', false],
    ['thing', 'vendor/thing', '8080:8080', true],
    ['photos', 'vendor/photos', '2283:2283', true],
    ['flows', 'vendor/flows', '5678:5678', true],
    ['app', 'acme/shop', '443:443', false],
    ['php', 'php:8-fpm', '9000:9000', false],
    ['api', 'acme/shop', '50051:50051', false],
    ['web', 'postgres:17', '80:5432', false],
    ['ui', 'dpage/pgadmin4', '80:80', false],
    ['web', 'adminer', '8080:8080', false],
    ['app', 'rabbitmq:4-management', '8080:15672', false],
    ['proxy', 'traefik:3', '8080:8080', false],
    ['admin', 'nginx', '80:80', false],
  ] as const)('of %s (%s, %s) is exposed: %s', async (name, image, port, isExposed) => {
    const { expose, notes } = await project({ [name]: { image, ports: [port] } });
    expect(name in expose).toBe(isExposed);
    expect(notes.join()).toContain(isExposed ? 'is exposed' : 'is not exposed');
  });

  test("of a stranger's image is exposed only where nothing else is the app", async () => {
    const tools = {
      files: { image: 'vendor/browser', ports: ['8081:80'] },
      'search-ui': { image: 'vendor/lens', ports: ['8082:8080'] },
      vote: { image: 'ghcr.io/acme/vote', ports: ['5000:80'] },
    };
    expect(Object.keys((await project(tools)).expose)).toEqual(['vote']);
    expect(Object.keys((await project({ files: tools.files })).expose)).toEqual(['files']);
  });

  test('is left alone once the config has "expose"', async () => {
    expect(
      (await web({ ports: ['80:80'] }, { 'slipway.yaml': 'sources: [{ compose: . }]\nexpose:\n' })).expose,
    ).toEqual({});
  });
});

describe('a service that is built', () => {
  const services = { my_web: { build: 'app', volumes: ['./app:/app'] }, worker: { build: 'app' } };

  test('takes its image from an override, as does one built in the same way', async () => {
    const { engines, images } = await project(services, { 'app/index.js': '' }, { images: { my_web: 'acme/web:1' } });
    expect(images).toEqual({ 'my-web': 'acme/web:1', worker: 'acme/web:1' });
    expect(engines['my-web']).toMatchObject({ rebuilt: true, files: {} });
  });

  test('is built when there is none', async () => {
    const { engines } = await project(services, { 'app/Dockerfile': 'FROM scratch' });
    expect(engines.worker!.build).toMatchObject({ context: 'app', dockerfile: 'app/Dockerfile' });
  });
});

test('mounted files keep their run bits, and a folder that is not committed becomes a volume', async () => {
  const { engines } = await web(
    { volumes: ['./bin:/bin/app:ro', './uploads:/uploads'] },
    { 'bin/run': '#!/bin/sh', 'bin/notes': 'text' },
  );
  expect(engines.web!.files['/bin/app']).toMatchObject({
    folder: { run: { executable: true }, notes: { executable: false } },
  });
  expect(Object.values(engines.web!.volumes)).toMatchObject([{ path: '/uploads', type: 'persistent' }]);
});

test("a supplied secret stands in for a secret's file that is not committed", async () => {
  const files = {
    'compose.yaml': {
      services: { web: { image: 'a', secrets: ['db-password'] } },
      secrets: { 'db-password': { file: 'password.txt' } },
    },
  };
  const { engines } = await load(files, { secrets: { DB_PASSWORD: 'hidden' } });
  expect(engines.web!.files['/run/secrets/db-password']).toMatchObject({
    content: reference('secrets.DB_PASSWORD'),
    secret: true,
  });
  await expect(load(files)).rejects.toThrow('Supply DB_PASSWORD in "secrets"');
});

test('a limit reserves no more than Compose would', async () => {
  const { engines } = await web({ deploy: { replicas: 2, resources: { limits: { cpus: '0.5', memory: '1g' } } } });
  expect(engines.web).toMatchObject({
    replicas: 2,
    resources: { limits: { cpu: '500m', memory: '1024Mi' }, requests: { cpu: '10m', memory: '32Mi' } },
  });
});

test.each<[object, string]>([
  [{ volumes: ['/var/run/docker.sock:/var/run/docker.sock'] }, 'mounts the Docker socket'],
  [{ volumes: ['/srv/data:/data'] }, 'mounts /srv/data of the host'],
  [{ volumes: ['./app.conf:/etc/app.conf'] }, 'not in the repository'],
  [{ volumes: ['data:/data'] }, 'not under the file\'s "volumes"'],
  [{ privileged: true }, 'control of the host'],
  [{ network_mode: 'host' }, "the host's network"],
  [{ pid: 'host' }, "is the host's"],
  [{ cap_add: ['SYS_ADMIN'] }, 'asks for SYS_ADMIN'],
  [{ devices: ['/dev/fuse'] }, 'reach into the node'],
  [{ user: 'deploy' }, 'takes only numbers'],
  [{ port: ['80'] }, 'Did you mean "ports"?'],
  [{ ports: ['80:http'] }, 'must be a port'],
  [{ ports: ['1-60000'] }, 'limit of 1000 ports'],
  [{ depends_on: ['constructor'] }, 'which is not a service'],
  [{ extends: 'web' }, 'extends itself'],
  [{ image: '${TAG:?pick one}' }, 'TAG needs a value (pick one)'],
  [{ image: '${KEY}' }, "can't use secrets.KEY"],
])('%j is refused with its place and reason', async (service, reason) => {
  const { message } = await web(service, {}, { secrets: { KEY: 'hidden' } }).then(
    () => new Error('loaded'),
    (error: Error) => error,
  );
  expect(message).toContain(reason);
  expect(message).toMatch(/^compose\.yaml:\d+: /);
});

test.each<object>([
  { ulimits: { nofile: 1 } },
  { sysctls: { a: 1 } },
  { init: true },
  { stop_signal: 'SIGINT' },
  { dns: '192.0.2.1' },
  { extra_hosts: ['host:host-gateway'] },
  { command: 'a && b' },
])('%j is not dropped silently', async (service) => expect((await web(service)).notes).toHaveLength(1));

test('files that include each other are refused', async () => {
  await expect(
    load({ 'compose.yaml': { include: ['b.yaml'] }, 'b.yaml': { include: ['compose.yaml'] } }),
  ).rejects.toThrow('include each other');
});

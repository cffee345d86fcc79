import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import { folderWith } from '../../../../test/sources/folder.ts';
import { targetOf } from '../../kube/names.ts';
import { loadSpec } from '../../sources/spec.ts';
import { init } from '../../index.ts';

const compose = { services: { web: { image: 'nginx' } } };
const WORKFLOW = '.github/workflows/preview.yml';
const manifests = {
  'k8s/web.yaml': {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'web', labels: { app: 'web' } },
    spec: { containers: [] },
  },
  'k8s/service.yaml': {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'web' },
    spec: { selector: { app: 'web' }, ports: [{ port: 80 }] },
  },
  'k8s/ingress.yaml': {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: { name: 'web' },
    spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
  },
};

test.each<[string, Record<string, string | object>, object]>([
  [
    'Compose files',
    { 'compose.yml': compose, 'compose.override.yml': {}, 'chart/Chart.yaml': '' },
    { sources: [{ compose: ['compose.yml', 'compose.override.yml'] }] },
  ],
  [
    'a chart',
    { 'charts/app/Chart.yaml': '', 'charts/app/charts/db/Chart.yaml': '' },
    { sources: [{ helm: 'charts/app' }] },
  ],
  [
    'overlays',
    { 'k/base/kustomization.yaml': '', 'k/prod/kustomization.yaml': '', 'k/staging/kustomization.yaml': '' },
    { sources: [{ kustomize: 'k/staging' }] },
  ],
  [
    'manifests',
    { ...manifests, 'config/app.yaml': 'a: 1' },
    { sources: [{ manifests: 'k8s' }], expose: { web: { service: 'web', port: 80 } } },
  ],
  [
    'a Dockerfile',
    { Dockerfile: 'FROM node\r\nEXPOSE 3000/tcp\r\n' },
    { engines: { web: { build: '.', ports: { http: 3000 } } }, expose: { web: { port: 3000 } } },
  ],
])('a repository with %s gets a config that loads', async (_, files, config) => {
  const directory = folderWith(files);
  expect((await init({ directory, action: 'acme/slipway@v1' })).written).toEqual(['slipway.yaml', WORKFLOW]);
  expect(parse(readFileSync(join(directory, 'slipway.yaml'), 'utf8'))).toMatchObject(config);
  expect(parse(readFileSync(join(directory, WORKFLOW), 'utf8')).jobs.preview.steps.at(-1).uses).toBe('acme/slipway@v1');
  const identity = { repo: 'acme/shop', pr: 1 };
  await loadSpec(
    { identity, directory, commit: { sha: 'a'.repeat(40) } },
    targetOf({ systemNamespace: 'slipway-system' }, identity),
  );
});

test('nothing is overwritten', async () => {
  const directory = folderWith({ 'compose.yaml': compose, 'slipway.yml': 'mine', [WORKFLOW]: 'theirs' });
  expect(await init({ directory })).toMatchObject({
    kept: ['slipway.yml'],
    written: ['.github/workflows/slipway.yml'],
  });
  expect((await init({ directory })).written).toEqual([]);
  expect(['slipway.yml', WORKFLOW].map((file) => readFileSync(join(directory, file), 'utf8'))).toEqual([
    'mine',
    'theirs',
  ]);
});

test('nothing is written through a link that leaves the repository', async () => {
  const [directory, outside] = [folderWith({ 'compose.yaml': compose }), folderWith({})];
  symlinkSync(outside, join(directory, '.github'));
  await expect(init({ directory })).rejects.toThrow('leads outside the repository');
  expect(existsSync(join(outside, 'workflows'))).toBe(false);
});

test('a repository with nothing to run is told what to write', async () => {
  await expect(init({ directory: folderWith({ 'README.md': '' }) })).rejects.toThrow('Write slipway.yaml by hand');
});

async function initIn(files: Parameters<typeof folderWith>[0]) {
  const directory = folderWith(files);
  execFileSync('git', ['init', '-q'], { cwd: directory });
  const result = await init({ directory });
  const [config, workflow] = result.written.map((file) => readFileSync(join(directory, file), 'utf8'));
  return {
    result,
    config: parse(config!),
    workflow: parse(workflow!),
    all: JSON.stringify([result, config, workflow]),
  };
}

test('a Compose file that builds gets the one step, and no value of an ignored file is written or shown', async () => {
  const web = { build: { args: { NPM_TOKEN: '${NPM_TOKEN}' } }, ports: ['${PORT:-3000}:3000'], user: '${RUN_AS:-1}' };
  const { result, config, workflow, all } = await initIn({
    'compose.yaml': { services: { web } },
    'compose.override.yaml': { services: { web: { image: 'made-up-image' } } },
    Dockerfile: 'FROM node',
    '.env': 'NPM_TOKEN=made-up-value\nPORT=made-up-port\nRUN_AS=made-up-user',
    '.gitignore': '.env\n*.override.yaml',
  });
  expect(all).not.toContain('made-up');
  expect(config).toEqual({ sources: [{ compose: 'compose.yaml' }] });
  expect(workflow.jobs.preview.steps).toHaveLength(2);
  expect(workflow.permissions.packages).toBe('write');
  expect(result).toMatchObject({ problem: undefined, choices: expect.arrayContaining(['These get a URL: web.']) });
  expect(result.notes.join()).toContain('NPM_TOKEN');
});

test('a build argument from an ignored .env is in nothing that is written', async () => {
  const { all } = await initIn({
    'compose.yaml': { services: { web: { build: { args: { NPM_TOKEN: '${NPM_TOKEN}' } }, ports: ['3000:3000'] } } },
    Dockerfile: 'FROM node',
    '.env': 'NPM_TOKEN=made-up-value',
    '.gitignore': '.env',
  });
  expect(all).not.toContain('made-up');
});

const hotReload = { build: { target: 'dev' }, volumes: ['./src:/app/src'] };
test.each([
  ['is left out', { ports: ['3000:3000'] }, hotReload, 'compose.yaml'],
  ['stays where only it publishes a port', {}, { ...hotReload, ports: ['3000:3000'] }, '.'],
])('a hot-reload override %s', async (_, main, override, chosen) => {
  const { config, result } = await initIn({
    'compose.yaml': stringify({ services: { web: { build: { target: 'prod' }, ...main } } }),
    'compose.override.yaml': stringify({ services: { web: override } }),
    Dockerfile: 'FROM node AS dev\nFROM node AS prod',
    'src/index.js': '',
  });
  expect(config).toEqual({ sources: [{ compose: chosen }] });
  expect(result.choices[0]).toContain('compose.override.yaml');
});

test('a config that does not plan is written, with the reason', async () => {
  const { result, workflow } = await initIn({ 'compose.yaml': { services: { web: { image: 'a:${TAG:?}' } } } });
  expect(result.problem).toContain('TAG');
  expect(workflow.jobs.preview.steps).toHaveLength(2);
});

test.each<[string[], Record<string, string>, object | undefined]>([
  [['ghcr.io/acme/anything:1', 'postgres:17', 'busybox'], { '.': '' }, { 'ghcr.io/acme/anything': '.' }],
  [
    ['acme/shop-api', 'acme/web@sha256:1'],
    { api: '', 'apps/web': '' },
    { 'acme/shop-api': 'api', 'acme/web': 'apps/web' },
  ],
  [
    ['acme/api'],
    { 'apps/api': 'COPY apps/api .' },
    { 'acme/api': { context: '.', dockerfile: 'apps/api/Dockerfile' } },
  ],
  [
    ['acme/api'],
    { '.': 'FROM scratch AS production\nFROM scratch AS dev' },
    { 'acme/api': { context: '.', target: 'production' } },
  ],
  [['acme/api'], { docker: 'COPY k8s ./' }, { 'acme/api': { context: '.', dockerfile: 'docker/Dockerfile' } }],
  [['acme/one', 'acme/two'], { '.': '' }, undefined],
  [['redis:7'], { '.': '' }, undefined],
])('manifests that run %j beside the Dockerfiles %j get the builds %j', async (images, dockerfiles, builds) => {
  const containers = images.map((image, index) => ({ name: `c${index}`, image }));
  const { config, result } = await initIn({
    'k8s/pod.yaml': { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'pod' }, spec: { containers } },
    ...Object.fromEntries(Object.entries(dockerfiles).map(([at, text]) => [`${at}/Dockerfile`, `FROM node\n${text}`])),
  });
  expect([config.builds, result.problem]).toEqual([builds, undefined]);
  expect(result.advice.join().includes('"builds"')).toBe(!builds);
});

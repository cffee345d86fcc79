import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { folderWith } from '../../../../test/sources/folder.ts';
import { targetOf } from '../../kube/names.ts';
import { loadSpec } from '../../sources/spec.ts';
import { init } from '../../index.ts';

const compose = { services: { web: { image: 'nginx' } } };
const WORKFLOW = '.github/workflows/preview.yml';
const manifests = {
  'k8s/web.yaml': { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web' }, spec: { containers: [] } },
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
    { engines: { web: { ports: { http: 3000 } } }, expose: { web: { port: 3000 } } },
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

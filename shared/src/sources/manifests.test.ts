import { expect, test } from '@jest/globals';
import { folderWith } from '../../../test/sources/folder.ts';
import { Checkout } from '../config/checkout.ts';
import { parseObjects, readManifests } from './manifests.ts';

const thing = (name: string) => ({ apiVersion: 'example.com/v1', kind: 'Thing', metadata: { name } });
const read = async (files: Record<string, string | object>) =>
  readManifests(await Checkout.open(folderWith(files)), 'k8s', { file: 'slipway.yaml' });

test('a folder gives the objects of its documents, lists and JSON, each with its file', async () => {
  const steps = await read({
    'k8s/a.yml': `${JSON.stringify(thing('a'))}\n---\n---\n${JSON.stringify(thing('b'))}`,
    'k8s/deep/list.json': { apiVersion: 'v1', kind: 'List', items: [thing('c')] },
    'k8s/README.md': 'text',
    'k8s/.hidden.yaml': 'text',
  });
  expect(steps.map(({ object, origin }) => `${object.metadata.name} ${origin!.file}:${origin!.line}`)).toEqual([
    'a k8s/a.yml:1',
    'b k8s/a.yml:4',
    'c k8s/deep/list.json:5',
  ]);
});

test('YAML is read as kubectl reads it', () => {
  const text =
    'apiVersion: a/v1\nkind: A\nmetadata: { name: a }\nspec: { mode: 0644, flag: yes, ports: 22:22, day: 2024-01-01, <<: { merged: 1_000 } }';
  expect(parseObjects(text, 'a.yaml')[0]!.object.spec).toEqual({
    mode: 420,
    flag: true,
    ports: '22:22',
    day: '2024-01-01',
    merged: 1000,
  });
});

test.each([
  ['k8s/a.yaml', 'replicas: 1', 'k8s/a.yaml:1: This is not a Kubernetes object'],
  [
    'k8s/a.yaml',
    'apiVersion: v1\nkind: Pod\nmetadata: { name: a }\nspec:\n  containers: { name: a }',
    'k8s/a.yaml:5: spec.containers must be a list',
  ],
  [
    'k8s/a.yaml',
    'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\ndata:\n  port: 80',
    'k8s/a.yaml:5: data.port must be text. Put quotes',
  ],
  [
    'k8s/a.yaml',
    'apiVersion: v1\nkind: Service\nmetadata: { name: a }\nspec:\n  ports: [{ port: "80" }]',
    'must be a number, without quotes',
  ],
  ['k8s/kustomization.yaml', '', 'Name its folder under "kustomize"'],
  ['k8s/README.md', '', 'holds no Kubernetes objects'],
])('%s with %j gets a clear error', async (file, text, message) => {
  await expect(read({ [file!]: text! })).rejects.toThrow(message);
});

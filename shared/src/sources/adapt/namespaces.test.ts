import { expect, test } from '@jest/globals';
import { mergeNamespaces } from './namespaces.ts';
import { Report } from './report.ts';

const LABEL = 'slipway.dev/source-namespace';
const object = (apiVersion: string, kind: string, name: string, namespace: string | undefined, spec?: object) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  spec,
});
const deployment = (name: string, namespace?: string, labels = { app: 'server' }, pod = {}) =>
  object('apps/v1', 'Deployment', name, namespace, { template: { metadata: { labels }, spec: pod } });
const service = (name: string, namespace?: string, spec: object = { selector: { app: 'server' } }) =>
  object('v1', 'Service', name, namespace, spec);
const policy = (namespace: string, spec: object) =>
  object('networking.k8s.io/v1', 'NetworkPolicy', 'policy', namespace, spec);

function merge(...objects) {
  const report = new Report();
  const merged = mergeNamespaces(
    objects.map((one) => ({ object: one })),
    'pr',
    report,
  ).map((planned) => planned.object);
  report.throwIfRefused();
  return merged;
}

function selectedBy(labels: object, objects) {
  return objects
    .filter(({ spec }) => spec?.template)
    .filter(({ spec }) => Object.entries(labels).every(([key, value]) => spec.template.metadata.labels[key] === value))
    .map(({ metadata }) => metadata.name);
}

test.each([
  ['front', 'back'],
  [undefined, 'back'],
  ['front', undefined],
])('a Service of the namespace %s does not select the pods of %s', (first, second) => {
  const all = merge(
    service('shop', first),
    service('admin', second),
    deployment('shop', first),
    deployment('admin', second),
  );
  expect(selectedBy(all[0].spec.selector, all)).toEqual(['shop']);
  expect(selectedBy(all[1].spec.selector, all)).toEqual(['admin']);
});

test('a Service that selected nothing in its namespace still selects nothing', () => {
  const all = merge(service('shop', 'front'), deployment('admin', 'back'));
  expect(selectedBy(all[0].spec.selector, all)).toEqual([]);
});

test('where nothing overlaps, selectors and pods stay as they are', () => {
  const all = merge(
    service('shop'),
    deployment('shop', 'front'),
    service('admin', 'back', { selector: { app: 'admin' } }),
    deployment('admin', 'back', { app: 'admin' }),
  );
  expect(JSON.stringify(all)).not.toContain(LABEL);
});

test("each namespace's policy binds only its own pods, and its peers are the pods that they were", () => {
  const toBack = { to: [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'back' } } }] };
  const all = merge(
    policy('front', { podSelector: {}, egress: [toBack, { to: [{ podSelector: {} }] }] }),
    policy('back', { podSelector: {}, egress: [] }),
    deployment('shop', 'front'),
    deployment('admin', 'back'),
  );
  const [front, back] = all;
  expect([front.metadata.name, back.metadata.name]).toEqual(['policy', 'policy-back']);
  const selectors = [
    front.spec.podSelector,
    back.spec.podSelector,
    ...front.spec.egress.map(({ to }) => to[0].podSelector),
  ];
  expect(selectors.map(({ matchLabels }) => selectedBy(matchLabels, all))).toEqual([
    ['shop'],
    ['admin'],
    ['admin'],
    ['shop'],
  ]);
  expect(front.spec.egress[0].to[0].namespaceSelector.matchLabels).toEqual({ 'kubernetes.io/metadata.name': 'pr' });
});

test("a pod's affinity does not come to follow another namespace's pods", () => {
  const labelSelector = { matchExpressions: [{ key: 'app', operator: 'In', values: ['server'] }] };
  const affinity = { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector }] } };
  const all = merge(deployment('shop', 'front', { app: 'server' }, { affinity }), deployment('admin', 'back'));
  expect(selectedBy(labelSelector.matchLabels, all)).toEqual(['shop']);
});

test.each(['PersistentVolumeClaim', 'Service'])('two equal objects of the kind %s never become one', (kind) => {
  expect(() => merge(object('v1', kind, 'data', 'front', {}), object('v1', kind, 'data', 'back', {}))).toThrow(
    `${kind} data is in both the namespaces front and back`,
  );
});

test('two ConfigMaps of one name pass only if they are equal', () => {
  const settings = (namespace: string, mode: string) => ({
    ...object('v1', 'ConfigMap', 'a', namespace),
    data: { mode },
  });
  expect(() => merge(settings('front', 'a'), settings('back', 'a'))).not.toThrow();
  expect(() => merge(settings('front', 'a'), settings('back', 'b'))).toThrow('Rename one');
});

test('an alias that has the name of the Service it stands for gives way to that', () => {
  const all = merge(service('db', 'front', { externalName: 'db.pr.svc.cluster.local' }), service('db', 'back'));
  expect(all.map(({ spec }) => spec)).toEqual([{ selector: { app: 'server' } }]);
});

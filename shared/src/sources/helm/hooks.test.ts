import { expect, test } from '@jest/globals';
import { orderHooks } from './hooks.ts';

function step(kind: string, name: string, hook?: string, weight = '0') {
  const pod = { containers: [] };
  const apiVersion = { Job: 'batch/v1', Deployment: 'apps/v1' }[kind] ?? 'v1';
  const annotations = hook ? { 'helm.sh/hook': hook, 'helm.sh/hook-weight': weight } : undefined;
  return {
    object: {
      apiVersion,
      kind,
      metadata: { name, annotations },
      spec: kind === 'Pod' ? pod : { template: { spec: pod } },
    },
  };
}

function order(isFirst: boolean) {
  const steps = [
    step('Deployment', 'web'),
    step('Job', 'seed', 'post-install'),
    step('Job', 'migrate', 'pre-install, pre-upgrade', '10'),
    step('Pod', 'prepare', 'pre-install,pre-upgrade', '9'),
    step('Job', 'backup', 'pre-upgrade', '-1'),
    step('Job', 'farewell', 'pre-delete'),
    step('Secret', 'password', 'pre-install'),
  ];
  const installed = orderHooks(structuredClone(steps), { run: 'one' }).objects;
  const ordered = isFirst ? installed : orderHooks(steps, { last: installed, run: 'two' }).objects;
  return ordered.map(({ object, after }) => [`${object.kind} ${object.metadata.name}`, after?.at(-1)]);
}

test('install hooks run by weight, before and after the workloads', () => {
  expect(order(true)).toEqual([
    ['Secret password', undefined],
    ['Job prepare', undefined],
    ['Job migrate', 'Job.batch/prepare'],
    ['Deployment web', 'Job.batch/migrate'],
    ['Job seed', 'Deployment.apps/web'],
  ]);
});

test('an update runs the upgrade hooks, and keeps the install hooks for a reset', () => {
  expect(order(false).map(([name]) => name)).toEqual([
    'Job backup',
    'Job prepare',
    'Job migrate',
    'Deployment web',
    'Job seed',
  ]);
});

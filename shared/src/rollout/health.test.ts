import { expect, test } from '@jest/globals';
import { healthOf, summarisePod } from './health.ts';

const NOW = Date.parse('2030-01-01T00:01:00Z');
const running = (startedAt = '2030-01-01T00:00:00Z') => ({ state: { running: { startedAt } }, started: true });
const crashed = (exit) => ({ state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState: { terminated: exit } });

function pod({ of = 'web', template = 'new', phase = 'Running', ready = true, status = {}, probe = true, ...more }) {
  return summarisePod({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name: of,
      labels: { 'slipway.dev/engine': of },
      annotations: { 'slipway.dev/template': template },
      ...more,
    },
    spec: { containers: [{ name: of, ...(probe && { readinessProbe: {} }) }] },
    status: {
      phase,
      conditions: [{ type: 'Ready', status: ready ? 'True' : 'False', lastTransitionTime: '2030-01-01T00:00:00Z' }],
      containerStatuses: [{ name: of, ready, restartCount: 0, ...running(), ...status }],
    },
  } as never);
}

const web = (more = {}) => ({ name: 'web', kind: 'service' as const, template: 'new', replicas: 1, ...more });
const down = (status) => ({ ready: false, status });
const restarted = (at) => ({ probe: false, status: { restartCount: 3, ...running(at) } });

test.each([
  ['a ready pod', web(), [{}], null],
  ['a crash', web(), [down(crashed({ exitCode: 3 }))], 'crash: web exited with code 3.'],
  ['no memory', web(), [down(crashed({ reason: 'OOMKilled' }))], 'out-of-memory: web ran out of memory.'],
  ['a failing check', web(), [down({})], 'not-ready: web is running but fails its readiness check.'],
  ['no image', web(), [down({ state: { waiting: { reason: 'ErrImagePull' } } })], "image: web can't pull its image."],
  ['no pod', web(), [], 'not-ready: web has no pod.'],
  ['a pod that is being deleted', web(), [{ deletionTimestamp: 'now' }], 'not-ready: web has no pod.'],
  ["only another revision's pod", web(), [{ template: 'old' }], 'not-ready: web has no pod.'],
  ['a missing replica', web({ replicas: 2 }), [{}], 'not-ready: web has 1 of its 2 pods.'],
  ['no replicas wanted', web({ replicas: 0 }), [], null],
  ['an evicted pod beside its successor', web(), [{ phase: 'Failed', ready: false }, {}], null],
  ['the moment between two crashes', web(), [restarted('2030-01-01T00:00:59Z')], 'crash: web has just restarted.'],
  ['a restart that lasted', web(), [restarted('2030-01-01T00:00:55Z')], null],
  ["a restart by a node's clock that is ahead", web(), [restarted('2030-01-01T00:09:00Z')], null],
  ['a one-off pod that has finished', web({ kind: 'pod' }), [{ phase: 'Succeeded', ready: false }], null],
  ['a job whose pod is gone', web({ kind: 'job' }), [], null],
  [
    'a crash in format 1',
    { name: 'web', kind: 'service' },
    [down(crashed({ exitCode: 1 }))],
    'crash: web exited with code 1.',
  ],
])('%s', (_, workload, pods, expected) => {
  const { problem } = healthOf([workload as never], pods.map(pod), NOW);
  expect(problem ? `${problem.cause}: ${problem.summary}` : null).toBe(expected);
});

test('the engine that crashed is blamed, not the one that waits for it', () => {
  const pods = [pod(down({})), pod({ of: 'db', ...down(crashed({ exitCode: 1 })) })];
  expect(healthOf([web(), web({ name: 'db' })], pods, NOW).problem?.engine).toBe('db');
});

test('a revision is rolled out once its jobs have succeeded and the old pods are going', () => {
  const isRolledOut = (...pods) =>
    healthOf([web(), web({ name: 'seed', kind: 'job' })], pods.map(pod), NOW).isRolledOut;
  const seed = { of: 'seed', phase: 'Succeeded', ready: false };
  expect(isRolledOut({}, seed, { template: 'old', deletionTimestamp: 'now' })).toBe(true);
  expect(isRolledOut({}, seed, { template: 'old' })).toBe(false);
  expect(isRolledOut({}, { ...seed, template: 'old' })).toBe(false);
  expect(isRolledOut({}, { of: 'seed' })).toBe(false);
});

import { describe, expect, test } from '@jest/globals';
import { isNodeComing } from './autoscaling.ts';
import { FailurePolicy, slowPeerOf } from './failure-policy.ts';
import { symptomOf } from './symptoms.ts';

// Each case starts from a pod's status as the kubelet or the scheduler writes it. Times are in seconds.
const at = (seconds) => new Date(1e12 + seconds * 1000).toISOString();

function engine(name, status?, { kind = 'Deployment', readyAt = undefined, pod = {}, ...container } = {}) {
  const main = { name, image: 'app:1', ports: [{ containerPort: 80 }], readinessProbe: { tcpSocket: { port: 80 } } };
  const spec = { restartPolicy: 'Always', containers: [{ ...main, ...container }], ...pod };
  const apiVersion = kind === 'Job' ? 'batch/v1' : 'apps/v1';
  const workload = { apiVersion, kind, metadata: { name }, spec: { template: { spec } } };
  const containerStatuses = status?.state && [{ name, restartCount: 0, ...status }];
  const pods = [{ metadata: { name, uid: name }, spec, status: { ...status, containerStatuses } }];
  return {
    workload,
    isStarting: readyAt === undefined,
    symptom: status && symptomOf(workload, pods, []),
    doneAt: readyAt === undefined ? 0 : Date.parse(at(readyAt)),
  };
}

const running = { state: { running: {} } };
const crashed = (times, startedAt = 0, lasted = 0) => ({
  restartCount: times - 1,
  state: { terminated: { exitCode: 1, startedAt: at(startedAt), finishedAt: at(startedAt + lasted) } },
});
const unschedulable = (message) => ({ conditions: [{ type: 'PodScheduled', status: 'False', message }] });

/** What happens at each of a series of moments, which are `step` seconds apart. */
function outcomes(moments, { step = 1, isAutoscaled = false, isFreeingRoom = false } = {}) {
  const policy = new FailurePolicy(isAutoscaled);
  return moments.map((all, index) => {
    const { failed, replace } = policy.decide(all, isFreeingRoom, index * step * 1000);
    if (failed) return `${failed.workload.metadata.name} fails`;
    return replace.length ? `replace ${replace.map(({ metadata }) => metadata.name)}` : 'wait';
  });
}

describe('a crash', () => {
  test('gets four runs in two pods, none of which waits for a back-off', () => {
    const moments = [1, 2, 1, 2].map((times) => [engine('web', crashed(times))]);
    expect(outcomes(moments)).toEqual(['wait', 'replace web', 'wait', 'web fails']);
  });

  test.each([
    ['a job', { kind: 'Job', pod: { restartPolicy: 'OnFailure' } }],
    ['an engine with a temporary volume', { pod: { volumes: [{ name: 'work', emptyDir: {} }] } }],
  ])('of %s gets three runs in one pod', (_, options) => {
    const moments = [1, 2, 3].map((times) => [engine('web', crashed(times), options)]);
    expect(outcomes(moments)).toEqual(['wait', 'wait', 'web fails']);
  });

  test('that takes long gets two runs', () => {
    expect(outcomes([1, 2].map((times) => [engine('web', crashed(times, 0, 60))]))).toEqual(['wait', 'web fails']);
  });

  test('is not counted for as long as another engine is starting, and that one is named', () => {
    const moments = [2, 5, 9].map((times) => [engine('web', crashed(times)), engine('db', running)]);
    expect(outcomes(moments, { step: 600 })).toEqual(['wait', 'wait', 'wait']);
    expect(slowPeerOf(moments[0][0], moments[0]).workload.metadata.name).toBe('db');
  });

  test('is tried afresh once the other is ready, until its Service has had time to follow', () => {
    const db = engine('db', undefined, { readyAt: 100 });
    const moments = [crashed(5, 70), crashed(2, 102), crashed(2, 106)].map((status) => [engine('web', status), db]);
    expect(outcomes(moments)).toEqual(['replace web', 'replace web', 'web fails']);
  });

  test.each([
    ['a database', { image: 'postgres:17' }, {}],
    ['an engine that the other names', {}, { env: [{ name: 'API', value: 'http://api:80/v1' }] }],
  ])('of %s is reported although the other is still starting', (_, own, other) => {
    const moment = [engine('web', running, other), engine('api', crashed(2), own)];
    expect(outcomes([moment, moment])).toEqual(['replace api', 'api fails']);
  });

  test.each([
    ['is a database', {}, { image: 'postgres:17' }],
    ['is named too', { args: ['--peer=db'] }, {}],
    ['may be named in a Secret', { envFrom: [{ secretRef: { name: 'env' } }] }, {}],
  ])('still waits for one that names it, if that one %s', (_, own, other) => {
    const db = engine('db', running, { env: [{ name: 'USER', value: 'api' }], ...other });
    const moment = [db, engine('api', crashed(2), own)];
    expect(outcomes([moment, moment])).toEqual(['wait', 'wait']);
  });

  test('of two engines gives both their tries, and blames the one that the other relies on', () => {
    const both = (web, db) => [engine('web', crashed(web)), engine('db', crashed(db), { kind: 'StatefulSet' })];
    expect(outcomes([both(2, 2), both(2, 1), both(2, 2)])).toEqual(['replace web,db', 'wait', 'db fails']);
  });
});

test('an engine that is running but not ready gets the whole timeout', () => {
  const moment = [engine('web', running)];
  expect(outcomes([moment, moment], { step: 3600 })).toEqual(['wait', 'wait']);
});

describe('a pod that finds no node', () => {
  const web = engine('web', unschedulable('0/3 nodes are available: 3 Insufficient cpu. preemption: not helpful'));

  test("fails with the scheduler's reason", () => {
    expect(outcomes([[web], [web]], { step: 60 })).toEqual(['wait', 'web fails']);
    expect(web.symptom).toMatchObject({
      cause: 'unschedulable',
      summary: 'web is unschedulable: 0/3 nodes are available: 3 Insufficient cpu.',
    });
  });

  test.each([
    ['in an autoscaled cluster', { isAutoscaled: true }],
    ['while old pods are stopping', { isFreeingRoom: true }],
  ])('is waited for %s', (_, options) => {
    expect(outcomes([[web], [web]], { step: 600, ...options })).toEqual(['wait', 'wait']);
  });

  test.each([
    ['cluster-autoscaler is adding a node', 'TriggeredScaleUp', 'dedicated', true],
    ['Karpenter has nominated a node for any pod', 'Nominated', 'dedicated', true],
    ['a node is joining', 'FailedScheduling', 'node.kubernetes.io/not-ready', true],
    ["a node waits for Cilium's agent", 'FailedScheduling', 'node.cilium.io/agent-not-ready', true],
    ['nothing is under way', 'NotTriggerScaleUp', 'node-role.kubernetes.io/control-plane', false],
  ])('looks for a node on its way when %s', async (_, reason, taint, expected) => {
    const event = { reason, metadata: {}, involvedObject: { kind: 'Pod', name: 'another' } };
    const node = { spec: { taints: [{ key: taint }] } };
    const client = { list: async ({ kind }) => ({ items: [kind === 'Node' ? node : event] }) };
    expect(await isNodeComing(client, 'preview')).toBe(expected);
  });
});

test.each([
  ['failed to do request: Head "https://registry.example/v2/app/manifests/1": EOF', 'wait'],
  ['failed to copy: unexpected EOF', 'wait'],
  ['failed to do request: http2: server sent GOAWAY and closed the connection', 'wait'],
  ['dial tcp 10.0.0.5:443: connect: connection refused', 'wait'],
  [
    'unexpected status from HEAD request to https://registry.example/v2/app/manifests/1: 503 Service Unavailable',
    'wait',
  ],
  ['toomanyrequests: You have reached your pull rate limit', 'wait'],
  ['failed to resolve reference "acme/timeout:pr-502": acme/timeout:pr-502: not found', 'web fails'],
  ['failed to authorize: 401 Unauthorized', 'web fails'],
])('a pull that ends in %s: %s', (message, outcome) => {
  const status = { state: { waiting: { reason: 'ErrImagePull', message } } };
  expect(outcomes([[engine('web', status, { image: 'acme/timeout:pr-502' })]])).toEqual([outcome]);
});

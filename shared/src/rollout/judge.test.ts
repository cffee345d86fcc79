import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { Judge } from './judge.ts';
import { symptomOf } from './symptoms.ts';

// One node that is always there can't show these cases, so they start from a pod's status as the scheduler writes it.
const workload = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web', namespace: 'preview' },
  spec: {},
};
const calm = { isSettling: false, settledAt: 0 };

async function verdictAfterAMinute(message, reasons = []) {
  const pod = {
    metadata: { name: 'web-1', uid: '1' },
    status: { conditions: [{ type: 'PodScheduled', status: 'False', message }] },
  };
  const items = reasons.map((reason) => ({ reason, metadata: {}, involvedObject: { kind: 'Pod', name: 'web-1' } }));
  const client = { with: () => client, list: async () => ({ items }) };
  const judge = new Judge(client, undefined);
  const symptom = symptomOf(workload, [pod], []);
  expect(await judge.verdict(workload, symptom, calm)).toBeUndefined();
  jest.advanceTimersByTime(60_000);
  return judge.verdict(workload, symptom, calm);
}

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

test("a pod that finds no room fails with the scheduler's reason", async () => {
  expect(
    await verdictAfterAMinute('0/3 nodes are available: 3 Insufficient cpu. preemption: not helpful'),
  ).toMatchObject({
    cause: 'unschedulable',
    summary: 'web is unschedulable: 0/3 nodes are available: 3 Insufficient cpu.',
  });
});

test('a pod for which an autoscaler is adding a node is waited for', async () => {
  expect(
    await verdictAfterAMinute('0/3 nodes are available: 3 Insufficient cpu.', ['TriggeredScaleUp']),
  ).toBeUndefined();
});

test('a pod is waited for while a node is joining', async () => {
  expect(await verdictAfterAMinute('1 node(s) had untolerated taint {node.kubernetes.io/not-ready: }')).toBeUndefined();
});

import { expect, test } from '@jest/globals';
import { runPodOf } from './run-pod.ts';

const mount = { name: 'data', mountPath: '/data' };
const workload = {
  apiVersion: 'apps/v1',
  kind: 'StatefulSet',
  metadata: { name: 'app' },
  spec: {
    volumeClaimTemplates: [{ metadata: { name: 'data' } }],
    template: {
      metadata: { labels: { app: 'shop', 'slipway.dev/engine': 'app' } },
      spec: {
        initContainers: [
          { name: 'prepare', volumeMounts: [mount] },
          { name: 'database', restartPolicy: 'Always', volumeMounts: [mount] },
        ],
        containers: [
          { name: 'app', args: ['serve'], livenessProbe: {}, volumeMounts: [mount] },
          { name: 'reader', volumeMounts: [{ ...mount, readOnly: true }] },
          { name: 'writer', volumeMounts: [mount] },
        ],
      },
    },
  },
};
const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data-app-0' } }];
const holder = { spec: { nodeName: 'node-2', volumes }, status: { containerStatuses: [{ state: { running: {} } }] } };
const settings = { pods: { labels: { team: 'qa' } } };
const { metadata, spec } = runPodOf(workload, {
  name: 'a',
  namespace: 'b',
  container: 'app',
  settings,
  pods: [holder],
});

test("the pod has the operator's labels, and none that could select it", () => {
  expect(metadata.labels).toEqual({ team: 'qa', 'app.kubernetes.io/managed-by': 'slipway', 'slipway.dev/run': 'app' });
});

test('no sidecar that can write to a claim runs a second time, and no probe stops the command', () => {
  expect([...spec.initContainers, ...spec.containers].map(({ name }) => name)).toEqual(['prepare', 'app', 'reader']);
  expect(Object.keys(spec.containers[0])).not.toEqual(expect.arrayContaining(['livenessProbe']));
});

test("the pod mounts the first replica's claim, on the node that has it", () => {
  expect(spec.volumes).toEqual(volumes);
  expect(JSON.stringify(spec.affinity)).toContain('"values":["node-2"]');
});

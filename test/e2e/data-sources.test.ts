import { expect, test } from '@jest/globals';
import { images, kubectl } from '../harness/cluster.ts';
import { preview } from '../harness/preview.ts';
import { writeFiles } from '../harness/slipway.ts';

const idle = ['sh', '-c', 'trap exit TERM; sleep 9999 & wait'];
const inApp = ({ namespace }, line: string) =>
  kubectl('exec', '-n', namespace, 'deploy/app', '-c', 'app', '--', 'sh', '-ec', line);

test.concurrent('uploads stay, and their folder writable, when a commit adds a file to it', async () => {
  await using shop = preview({
    'compose.yaml': { services: { app: { image: images.busybox, command: idle, volumes: ['./storage:/storage'] } } },
    'storage/.gitkeep': '',
  });
  const environment = await shop.up();
  await inApp(environment, 'echo kept > /storage/upload');

  writeFiles(shop.cwd, { 'storage/README.md': 'Uploads go here.\n' });
  await shop.up();
  expect(await inApp(environment, 'ls /storage')).toBe('README.md\nupload');
  expect(await inApp(environment, 'echo more >> /storage/upload; cat /storage/upload')).toBe('kept\nmore');
});

test.concurrent(
  "a chart's jobs run as often as with Helm, and so do those of a chart that is added later",
  async () => {
    const pod = (command: string[]) => ({
      terminationGracePeriodSeconds: 0,
      containers: [
        { name: 'app', image: images.busybox, command, volumeMounts: [{ name: 'data', mountPath: '/data' }] },
      ],
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }],
    });
    const job = (name: string, annotations = {}) => ({
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { name, annotations },
      spec: {
        template: {
          spec: { ...pod(['sh', '-c', `echo ${name} {{ .Values.sha }} >> /data/runs`]), restartPolicy: 'Never' },
        },
      },
    });
    const labels = { app: 'app' };
    await using shop = preview({
      'app/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
      'app/templates/claim.yaml': {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: { name: 'data' },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '10Mi' } } },
      },
      'app/templates/app.yaml': {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name: 'app' },
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod(idle) } },
      },
      'app/templates/seed.yaml': `{{ if .Release.IsInstall }}\n${JSON.stringify(job('seed'))}\n{{ end }}`,
      'app/templates/sync.yaml': job('sync-{{ .Release.Revision }}'),
      'search/Chart.yaml': { apiVersion: 'v2', name: 'search', version: '1.0.0' },
      'search/templates/index.yaml': job('index', { 'helm.sh/hook': 'post-install' }),
    });
    const deploy = (sha: string, charts: string[]) =>
      shop.up({ sources: charts.map((chart) => ({ helm: { chart, set: { sha } } })), expose: {} });

    await deploy('first', ['app']);
    const environment = await deploy('second', ['app', 'search']);
    expect(await inApp(environment, 'sort /data/runs')).toBe('index second\nseed first\nsync-1 first\nsync-2 second');
  },
);

// How soon the portal's list shows a crash and its recovery, and what `slipway list` takes, among many environments.
// The API server, the confined credential and Backstage are real, and so is the pod that crashes. The other
// environments' pods are objects that no node runs, with a status that says they are ready.
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import type { EnvironmentPage, Status } from '@slipway/core/browser';
import { connect } from '../../../shared/src/kube/cluster.ts';
import { ANNOTATION, LABEL } from '../../../shared/src/kube/labels.ts';
import { targetOf } from '../../../shared/src/kube/names.ts';
import { TYPES } from '../../../shared/src/kube/resources.ts';
import { grantObject } from '../../../shared/src/state/grant.ts';
import { blankRecord, type EnvironmentRecord, namespaceObject } from '../../../shared/src/state/record.ts';
import { readSettings } from '../../../shared/src/state/settings.ts';
import { adminKubeconfig, images, kubectl, until } from '../../harness/cluster.ts';
import { preview } from '../../harness/preview.ts';
import { confinedKubeconfig, slipway } from '../../harness/slipway.ts';
import { type Portal, startPortal } from '../../portal/start.ts';
import type { Options } from '../rig/options.ts';
import { printTable } from '../rig/table.ts';

const ENGINES = ['web', 'api', 'db'];
const admin = connect({ kubeconfigFile: adminKubeconfig });

async function seed(count: number): Promise<void> {
  const { client } = admin;
  const settings = await readSettings(admin);
  const targets = Array.from({ length: count }, (_, index) => targetOf(admin, { repo: 'acme/fleet', pr: index + 1 }));
  await pMap(
    targets,
    async (target) => {
      const record: EnvironmentRecord = {
        ...blankRecord(target.identity, new Date().toISOString()),
        lifecycle: { lastDeploy: { outcome: 'succeeded' }, isAsleep: false, isResuming: false },
        workloads: ENGINES.map((name) => ({ name, kind: 'service', template: 'same', replicas: 1 })),
      };
      const { namespace } = target;
      await client.apply(namespaceObject(admin, target, record, settings));
      await client.apply(grantObject(target, admin.systemNamespace));
      await client.apply({ ...TYPES.serviceAccount, metadata: { name: 'default', namespace } });
      for (const name of ENGINES) await addReadyPod(namespace, name);
    },
    { concurrency: 8 },
  );
}

async function addReadyPod(namespace: string, name: string): Promise<void> {
  const { client } = admin;
  const metadata = {
    name,
    namespace,
    labels: { [LABEL.engine]: name },
    annotations: { [ANNOTATION.template]: 'same' },
  };
  const spec = { schedulerName: 'none', containers: [{ name, image: images.busybox }] };
  await client.create({ ...TYPES.pod, metadata, spec });
  const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: new Date().toISOString() }];
  await client.request({
    method: 'PATCH',
    path: `${await client.path({ ...TYPES.pod, name, namespace })}/status`,
    body: { status: { phase: 'Running', conditions } },
    contentType: 'application/merge-patch+json',
  });
}

async function countIn(portal: Portal, query: string): Promise<number> {
  return ((await (await portal.api('guest', 'GET', `/environments?limit=1&${query}`)).json()) as EnvironmentPage).total;
}

async function secondsFor(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export default async function health({ runs, small }: Options): Promise<void> {
  const size = small ? 10 : 1000;
  // Each start waits for the file /tmp/serve, and the removal of that file is a crash.
  const script =
    '[ -e /state/started ] && until [ -e /tmp/serve ]; do sleep 0.05; done; touch /state/started /tmp/serve; ' +
    'httpd -p 8080; while [ -e /tmp/serve ]; do sleep 0.05; done; exit 3';
  const volumes = { state: { path: '/state', type: 'temporary' } };
  const web = { image: images.busybox, command: ['sh', '-c', script], ports: { http: 8080 }, volumes };
  await using app = preview();
  const { name, namespace } = await app.up({ engines: { web }, expose: {} });
  await seed(size - 1);

  const portal = await startPortal({ cluster: { kubeconfigFile: confinedKubeconfig } });
  const inPod = (...command: string[]): Promise<string> =>
    kubectl('exec', '-n', namespace, 'deploy/web', '--', ...command);
  const becomes = async (status: Status): Promise<void> => {
    while (!(await countIn(portal, `search=${name}&status=${status}`))) await sleep(50);
  };
  const samples: Record<string, number[]> = { crash: [], recovery: [], list: [] };
  try {
    await until('the portal to list them all', async () => (await countIn(portal, 'status=ready')) >= size, 120);
    for (let run = 0; run < runs; run++) {
      await inPod('rm', '/tmp/serve').catch(() => {});
      samples.crash!.push(await secondsFor(() => becomes('degraded')));
      await until('the container to start again', () => inPod('touch', '/tmp/serve').then(() => true), 400);
      samples.recovery!.push(await secondsFor(() => becomes('ready')));
      samples.list!.push(await secondsFor(() => slipway(['list', '--json'], { reject: true })));
    }
  } finally {
    await Promise.all([portal.stop(), admin.close()]);
  }

  const row = (What: string, seconds: number[] = []): Record<string, string> => ({
    What,
    Seconds: seconds.map((one) => one.toFixed(2)).join(', '),
  });
  printTable(`Health among ${size} environments of ${ENGINES.length} pods (runs: ${runs})`, [
    row("From a crash to `degraded` in the portal's list", samples.crash),
    row("From the port opening again to `ready` in the portal's list", samples.recovery),
    row('`slipway list --json`', samples.list),
  ]);
}

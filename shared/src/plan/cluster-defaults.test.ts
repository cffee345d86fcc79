import { expect, test } from '@jest/globals';
import { planInputOf } from '../../../test/harness/plan.ts';
import { containersOf, templateOf } from '../kube/workloads.ts';
import { planRevision } from './plan.ts';

const data = { data: { path: '/data', type: 'persistent' } };
const engines = {
  web: { image: 'web:1', ports: { http: 8080 }, user: '1000:1000', volumes: data },
  db: { kind: 'stateful', image: 'db:1', volumes: data },
  seed: { kind: 'job', image: 'seed:1' },
};

async function plan(settings: object, config: object = {}, state = {}) {
  const files = { 'slipway.yaml': { engines, expose: { web: { port: 8080, access: 'token' } }, ...config } };
  const { revision, notes } = planRevision(await planInputOf(files, { settings, state }));
  const objects = revision.objects.map(({ object }) => object);
  const workloads = objects.filter(templateOf);
  const claims = objects.flatMap(({ kind, spec, metadata }) =>
    kind === 'PersistentVolumeClaim' ? [{ metadata, spec }] : (spec?.volumeClaimTemplates ?? []),
  );
  const classes = Object.fromEntries(claims.map(({ metadata, spec }) => [metadata.name, spec.storageClassName]));
  return { revision, notes, workloads, classes };
}

test("every workload, the gate too, gets the operator's labels, annotations, nodes and tolerations", async () => {
  const tolerations = [{ key: 'dedicated', operator: 'Exists' }];
  const metadata = { labels: { team: 'shop' }, annotations: { 'acme.example/cost': 'previews' } };
  const { workloads } = await plan({ pods: { ...metadata, nodeSelector: { pool: 'previews' }, tolerations } });
  expect(workloads).toHaveLength(4);
  for (const workload of workloads) {
    expect(workload.metadata).toMatchObject(metadata);
    expect(templateOf(workload)).toMatchObject({ metadata, spec: { nodeSelector: { pool: 'previews' }, tolerations } });
  }
});

test('every container states its requests, so that Autopilot sets none', async () => {
  const containers = (await plan({})).workloads.flatMap((workload) => containersOf(templateOf(workload)!.spec));
  for (const { resources } of containers)
    expect(resources!.requests).toEqual({ cpu: expect.any(String), memory: expect.any(String) });
});

test.each([
  [{}, { requests: { cpu: '10m', memory: '32Mi' }, limits: { memory: '512Mi' } }],
  [{ requests: { memory: '1Gi' } }, { requests: { cpu: '10m', memory: '1Gi' }, limits: { memory: '1Gi' } }],
  [{ limits: { memory: '16Mi' } }, { requests: { cpu: '10m', memory: '16Mi' }, limits: { memory: '16Mi' } }],
])('a default limit is never below the request, and never replaces a limit: %j', async (resources, expected) => {
  const config = { engines: { web: { image: 'web:1', resources } }, expose: {} };
  const [web] = (await plan({ defaultLimits: { memory: '512Mi' } }, config)).workloads;
  expect(templateOf(web!)!.spec.containers[0]!.resources).toEqual(expected);
});

test('where the cluster assigns users, no pod names a user or a group, and the one that did is told', async () => {
  const ids = /fsGroup"|runAsUser|runAsGroup/;
  expect(JSON.stringify((await plan({})).workloads)).toMatch(ids);
  const { workloads, notes } = await plan({ assignsUsers: true });
  expect(JSON.stringify(workloads)).not.toMatch(ids);
  expect(notes).toEqual(['web runs as the user that the cluster assigns to it.']);
});

test.each([[undefined], ['old']])('a new storage class is for new claims only (before: %s)', async (before) => {
  const first = await plan({ storageClass: before });
  const more = { engines: { ...engines, cache: { image: 'cache:1', volumes: data } } };
  const { classes } = await plan({ storageClass: 'fast' }, more, { good: first.revision });
  expect(classes).toEqual({ 'data-web-0': before, 'data-db-0': before, data: before, 'data-cache-0': 'fast' });
});

import { type Cluster, connect } from '@slipway/core';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { curl, grpcurl } from '../fixtures/expose/clients.ts';
import { appEngine } from '../fixtures/expose/image.ts';
import { namesIn, succeeded } from '../fixtures/expose/site.ts';
import { GateSite } from '../fixtures/gate/site.ts';
import { adminKubeconfig, images, kubectl, kubectlJson } from '../harness/cluster.ts';
import { eventually } from '../jest/extensions.ts';

const site = new GateSite();
const system = site.systemNamespace;
const pod = { containers: [{ name: 'main', image: images.busybox, command: ['true'] }], restartPolicy: 'Never' };
const cronJob = {
  apiVersion: 'batch/v1',
  kind: 'CronJob',
  metadata: { name: 'nightly' },
  spec: { schedule: '0 0 29 2 *', jobTemplate: { spec: { template: { spec: pod } } } },
};
const on = (port: string, more = {}) => ({ service: 'app', port, ...more });
const expose = {
  web: on('http'),
  api: on('other', { host: 'web', path: '/api', cors: { origins: ['https://shop.example'] } }),
  rpc: on('grpc', { protocol: 'grpc', methods: 'demo.Echo/Say' }),
};
let config: object;
let preview;
let home: string;

const up = async (more = {}) => {
  const files = { 'slipway.yaml': { ...config, ...more }, 'cron.yaml': cronJob };
  return (preview = JSON.parse(await succeeded(site.run(['up', '--json', '--repo', site.repo, '--pr', '1'], files))));
};
const portAt = async (path: string) => JSON.parse((await curl(preview.endpoints.web.url + path)).body).port;
const isSuspended = async () => (await kubectlJson('get', 'cronjob', 'nightly', '-n', home)).spec.suspend;
const gateFinding = async () =>
  JSON.parse(String((await site.run(['doctor', '--json'])).stdout)).filter(
    ({ level, check }) => level === 'problem' || check === 'gate',
  );

beforeAll(async () => {
  const [app] = await Promise.all([appEngine(), site.install()]);
  config = { engines: { app }, sources: [{ manifests: 'cron.yaml' }], expose };
  home = (await up()).namespace;
});
afterAll(() => site.remove());

test('a preview from before the gate goes on serving, and passes the gate from its next deploy', async () => {
  const { stderr } = await site.asAdministrator('install', '--sleep-after', '1h');
  expect(stderr).toContain('1 environment leads past the gate until the next deploy.');
  expect([await portAt('/'), (await site.listed(preview))!.gate]).toEqual([8080, undefined]);
  expect((await up()).gate).toMatchObject({ sleepAfter: '1h' });
  expect(await gateFinding()).toEqual([expect.objectContaining({ check: 'gate', level: 'ok' })]);
});

describe("the gate's credential", () => {
  let gate: Cluster;
  let confined: Cluster;
  beforeAll(() => {
    gate = connect({ kubeconfigFile: adminKubeconfig, impersonate: `system:serviceaccount:${system}:slipway-gate` });
    confined = connect({ kubeconfigFile: site.env.KUBECONFIG });
  });
  afterAll(() => Promise.all([gate.close(), confined.close()]));

  // Every write is a dry run, which passes through RBAC and admission as a real one does.
  const call = (method, path: string, body?: object, as = gate) =>
    as.client.text({
      method,
      path: path.replace('HOME', home),
      body,
      query: method === 'GET' ? {} : { dryRun: 'All' },
      contentType: method === 'PATCH' ? 'application/merge-patch+json' : undefined,
    });
  const CORE = '/api/v1/namespaces/HOME';
  const APP = '/apis/apps/v1/namespaces/HOME/deployments/app';
  const CRON = '/apis/batch/v1/namespaces/HOME/cronjobs/nightly';
  const RBAC = /cannot \w+ resource/;
  const NOTES_ONLY = /may only change a namespace's annotations/;
  const annotate = (annotations: object) => ({ metadata: { annotations } });
  const owner = { apiVersion: 'v1', kind: 'Namespace', name: 'none', uid: '00000000-0000-0000-0000-000000000000' };

  test.each([
    ['scale a workload', `${APP}/scale`, { spec: { replicas: 0 } }],
    ['suspend a CronJob', CRON, { spec: { suspend: true } }],
    ['note its use', CORE, annotate({ 'slipway.dev/used': new Date().toISOString() })],
  ])('may %s of a preview', async (_, path, body) => {
    expect(JSON.parse(await call('PATCH', path, body)).metadata.uid).toBeDefined();
  });

  test.each([
    ["read a preview's Secret", 'GET', `${CORE}/secrets/slipway-state`, undefined, RBAC],
    ["list a preview's ConfigMaps", 'GET', `${CORE}/configmaps`, undefined, RBAC],
    ['read the settings', 'GET', `/api/v1/namespaces/${system}/secrets/slipway-settings`, undefined, RBAC],
    ['read a log', 'GET', `${CORE}/pods/any/log`, undefined, RBAC],
    ['run a command in a pod', 'POST', `${CORE}/pods/any/exec`, undefined, RBAC],
    ['list the pods of another namespace', 'GET', '/api/v1/namespaces/edge/pods', undefined, RBAC],
    ['create a pod', 'POST', `${CORE}/pods`, { metadata: { name: 'probe' }, spec: pod }, RBAC],
    ['create a CronJob', 'POST', '/apis/batch/v1/namespaces/HOME/cronjobs', cronJob, RBAC],
    ["change a workload's pods", 'PATCH', APP, { spec: { template: annotate({ a: 'b' }) } }, RBAC],
    ['delete a workload', 'DELETE', APP, undefined, RBAC],
    ['delete a preview', 'DELETE', CORE, undefined, RBAC],
    [
      'scale anything else',
      'PATCH',
      `/apis/apps/v1/namespaces/${system}/deployments/slipway-gate/scale`,
      { spec: { replicas: 0 } },
      RBAC,
    ],
    ['take a Lease elsewhere', 'GET', '/apis/coordination.k8s.io/v1/namespaces/edge/leases/slipway', undefined, RBAC],
    ['bind a role', 'POST', '/apis/rbac.authorization.k8s.io/v1/namespaces/HOME/rolebindings', {}, RBAC],
    [
      "change a CronJob's pods",
      'PATCH',
      CRON,
      { spec: { jobTemplate: { spec: { template: { spec: { containers: [{ name: 'main', image: 'other' }] } } } } } },
      /only suspend and resume/,
    ],
    ["change a CronJob's schedule", 'PATCH', CRON, { spec: { schedule: '* * * * *' } }, /only suspend and resume/],
    ['give a CronJob an owner', 'PATCH', CRON, { metadata: { ownerReferences: [owner] } }, /only suspend and resume/],
    ["change a preview's record", 'PATCH', CORE, annotate({ 'slipway.dev/record': '{}' }), NOTES_ONLY],
    ['remove that record', 'PATCH', CORE, annotate({ 'slipway.dev/record': null }), NOTES_ONLY],
    ['change who gets in', 'PATCH', CORE, annotate({ 'slipway.dev/gate': 'x' }), NOTES_ONLY],
    ["change a preview's expiry", 'PATCH', CORE, { metadata: { labels: { 'slipway.dev/expires': '1' } } }, NOTES_ONLY],
    ['give a preview an owner', 'PATCH', CORE, { metadata: { ownerReferences: [owner] } }, NOTES_ONLY],
    [
      'note anything on another namespace',
      'PATCH',
      '/api/v1/namespaces/edge',
      annotate({ 'slipway.dev/used': 'now' }),
      /only touch the namespaces of the previews/,
    ],
  ])('may not %s', async (_, method, path, body, refusal) => {
    await expect(call(method, path, body)).rejects.toThrow(refusal);
  });

  test("CI's credential gains no endpoint but the gate, nor the gate's role, host or keys", async () => {
    const slice = '/apis/discovery.k8s.io/v1/namespaces/HOME/endpointslices/slipway-gate';
    const binding = '/apis/rbac.authorization.k8s.io/v1/namespaces/HOME/rolebindings/slipway-gate';
    const [route] = await namesIn(home, 'ingresses');
    const ingress = `/apis/networking.k8s.io/v1/namespaces/HOME/ingresses/${route!.split('/')[1]}`;
    const refusals = await Promise.all(
      [
        call('PATCH', slice, { endpoints: [{ addresses: ['192.0.2.1'] }] }, confined),
        call('PATCH', binding, { subjects: [{ kind: 'ServiceAccount', name: 'app', namespace: home }] }, confined),
        call('PATCH', ingress, { spec: { rules: [{ host: `slipway-gate.${site.domain}` }] } }, confined),
        call('GET', `/api/v1/namespaces/${system}/secrets/slipway-gate`, undefined, confined),
      ].map((trying) => trying.catch((error: Error) => error.message)),
    );
    expect(refusals).toEqual(
      [/only lead to the gate/, /rights go only/, /may only use hosts/, RBAC].map((words) =>
        expect.stringMatching(words),
      ),
    );
  });
});

test.each(['ingress', 'gateway'])(
  'by %s, paths, CORS and gRPC work through the gate, and wake a preview',
  async (router) => {
    if (router === 'gateway') await site.install('--router', router).then(() => up());
    expect(await Promise.all(['/', '/api/items', '/apis'].map(portAt))).toEqual([8080, 8081, 8080]);
    const { headers } = await curl(`${preview.endpoints.web.url}/api`, '-H', 'Origin: https://shop.example');
    expect(headers['access-control-allow-origin']).toEqual(['https://shop.example']);
    expect((await curl(`http://gone.${site.domain}`)).body).toMatch(/^There is no preview here/);

    await succeeded(site.on(1, ['sleep']));
    expect(await isSuspended()).toBe(true);
    expect(await grpcurl(preview.endpoints.rpc, 'demo.Echo/Say', 'hi', '-plaintext', '-max-time', '120')).toEqual([
      '9000 hi',
    ]);
    await expect(grpcurl(preview.endpoints.rpc, 'demo.Echo/SayMore', 'hi', '-plaintext')).rejects.toThrow();
    expect([await isSuspended(), (await site.listed(preview))!.status]).toEqual([false, 'ready']);
  },
);

test('a gate that is turned off stays until no preview leads through it', async () => {
  const ofGate = async () =>
    (await namesIn(system, 'deployments,services,httproutes,configmaps')).filter((name) => name.includes('slipway'));
  expect((await site.asAdministrator('install', '--no-sleep-after')).stderr).toContain('The gate stays');
  expect(await portAt('/')).toBe(8080);

  expect((await up()).gate).toBeUndefined();
  await succeeded(site.asAdministrator('install'));
  await eventually(ofGate).toEqual([]);
  expect(await kubectl('get', 'clusterroles,validatingadmissionpolicies', '-o', 'name')).not.toMatch(
    new RegExp(`${system}[.]gate\\b`),
  );
  expect(await portAt('/')).toBe(8080);
});

import { expect, test } from '@jest/globals';
import { targetOf } from '../../kube/names.ts';
import { builtInResource } from '../../kube/resources.ts';
import { adaptObjects } from './adapt.ts';

const RBAC = 'rbac.authorization.k8s.io/v1';
const target = targetOf({ systemNamespace: 'slipway-system' }, { repo: 'acme/shop', pr: 1 });
const client = {
  resource: async (type: { apiVersion: string; kind: string }) =>
    builtInResource(type) ?? (type.kind === 'Widget' ? { namespaced: true } : undefined),
};
const object = (apiVersion: string, kind: string, rest = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'a', namespace: 'prod' },
  ...rest,
});
const pod = (spec: object, container = {}) =>
  object('v1', 'Pod', { spec: { containers: [{ name: 'a', ...container }], ...spec } });

async function adapt(objects: object[], allowed = {}, exposed = []) {
  const settings = { clusterKinds: [], customKinds: [], ...allowed };
  const steps = objects.map((one) => ({ object: one as never, origin: { file: 'app.yaml', line: 3 } }));
  const result = await adaptObjects(
    steps,
    { target, settings, engines: [], allowed: [], exposed, secrets: new Set() } as never,
    client as never,
  );
  return { objects: result.objects.map((step) => step.object), notes: result.notes.join('\n') };
}

test('nothing fixed is left to collide with another preview, and each change is reported', async () => {
  const spec = {
    type: 'LoadBalancer',
    externalTrafficPolicy: 'Local',
    clusterIP: '192.0.2.7',
    ports: [{ port: 80, nodePort: 30080 }],
  };
  const { objects, notes } = await adapt([
    object('v1', 'Service', { spec }),
    pod({}, { ports: [{ containerPort: 80, hostPort: 80 }] }),
    object('networking.k8s.io/v1', 'Ingress'),
    object('gateway.networking.k8s.io/v1', 'HTTPRoute'),
    object('traefik.io/v1alpha1', 'IngressRoute'),
  ]);
  expect(objects.map(({ metadata }) => metadata.namespace)).toEqual([target.namespace, target.namespace]);
  expect(objects[0].spec).toEqual({ type: 'ClusterIP', ports: [{ port: 80 }] });
  expect(objects[1].spec.containers[0].ports).toEqual([{ containerPort: 80 }]);
  expect(notes).toMatch(
    /namespace prod move.*Ingress a is left out.*HTTPRoute a.*IngressRoute a.*not a LoadBalancer.*192\.0\.2\.7.*port 80 of its node/s,
  );
});

test("a NetworkPolicy can't open the namespace", async () => {
  const { objects } = await adapt([
    object('networking.k8s.io/v1', 'NetworkPolicy', { spec: { ingress: [{}], egress: [] } }),
  ]);
  expect(objects[0].spec).toEqual({ egress: [] });
});

test("an allowed ClusterRole gets a name of the preview's own, and is granted only to its accounts", async () => {
  const subjects = [
    { kind: 'ServiceAccount', name: 'a', namespace: 'prod' },
    { kind: 'Group', name: 'everyone' },
  ];
  const binding = object(RBAC, 'ClusterRoleBinding', { roleRef: { kind: 'ClusterRole', name: 'a' }, subjects });
  const { objects } = await adapt([object(RBAC, 'ClusterRole'), binding], { clusterKinds: ['ClusterRole'] });
  expect(objects[0].metadata).toEqual({ name: expect.stringContaining(target.namespace) });
  expect(objects[1].roleRef.name).toBe(objects[0].metadata.name);
  expect(objects[1].subjects).toEqual([{ kind: 'ServiceAccount', name: 'a', namespace: target.namespace }]);
});

test('a custom resource passes where the installation allows its kind', async () => {
  const { objects } = await adapt([object('example.com/v1', 'Widget', { spec: { size: 1 } })], {
    customKinds: ['Widget'],
  });
  expect(objects).toMatchObject([{ metadata: { namespace: target.namespace }, spec: { size: 1 } }]);
});

test.each<[string, object]>([
  ['--allow-cluster-kind ClusterRole', object(RBAC, 'ClusterRole')],
  ['--allow-kind Widget', object('example.com/v1', 'Widget')],
  ['does not serve', object('example.com/v1', 'Gadget')],
  ['may not hold', object('discovery.k8s.io/v1', 'EndpointSlice')],
  ["the sources don't declare", object(RBAC, 'RoleBinding', { roleRef: { kind: 'ClusterRole', name: 'admin' } })],
  ['sets hostNetwork', pod({ hostNetwork: true })],
  ["mounts the node's /data", pod({ volumes: [{ hostPath: { path: '/data' } }] })],
  ['privileged', pod({}, { securityContext: { privileged: true } })],
])('a refusal names the file and says: %s', async (reason, refused) => {
  await expect(adapt([refused])).rejects.toThrow(new RegExp(`^app\\.yaml:3: .*${reason}`));
});

const named = (name: string, given: object) => ({ ...given, metadata: { name } });
const workload = (kind: string, name: string, spec = {}, more = {}) =>
  named(
    name,
    object('apps/v1', kind, {
      spec: {
        template: {
          metadata: { labels: { app: name } },
          spec: { containers: [{ name }], serviceAccountName: name, ...spec },
        },
        ...more,
      },
    }),
  );
const service = (name: string) =>
  named(name, object('v1', 'Service', { spec: { selector: { app: name }, ports: [{ port: 80 }] } }));
const clusterRights = (name: string, rules: object[]) => [
  named(name, object(RBAC, 'ClusterRole', { rules })),
  named(
    name,
    object(RBAC, 'ClusterRoleBinding', {
      roleRef: { kind: 'ClusterRole', name },
      subjects: [{ kind: 'ServiceAccount', name }],
    }),
  ),
];
const namesOf = (objects) => objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`);

test('what a preview can do without is left out with all that serves it, and reported', async () => {
  const webhooks = [{ clientConfig: { service: { name: 'injector' } } }];
  const { objects, notes } = await adapt([
    workload('Deployment', 'app', {
      priorityClassName: 'a',
      initContainers: [{ name: 'tune', command: ['sysctl'], securityContext: { privileged: true } }],
    }),
    ...clusterRights('app', []),
    object('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', { webhooks }),
    workload('Deployment', 'injector'),
    service('injector'),
    ...clusterRights('injector', [{ resources: ['mutatingwebhookconfigurations'], verbs: ['patch'] }]),
    workload('DaemonSet', 'shipper', { volumes: [{ hostPath: { path: '/var/log' } }] }),
    object('monitoring.coreos.com/v1', 'ServiceMonitor'),
    object('scheduling.k8s.io/v1', 'PriorityClass'),
    object('v1', 'PersistentVolume', { spec: { storageClassName: 'manual' } }),
    object('v1', 'PersistentVolumeClaim', { spec: { storageClassName: 'manual' } }),
  ]);
  expect(namesOf(objects)).toEqual(['Deployment app', 'PersistentVolumeClaim a']);
  expect(JSON.stringify(objects)).not.toMatch(/priorityClassName|manual|sysctl/);
  expect(notes.match(/is left out/g)).toHaveLength(11);
});

test('a node agent that is the whole application is refused, not left out', async () => {
  await expect(adapt([workload('DaemonSet', 'shipper', { hostPID: true })])).rejects.toThrow('sets hostPID');
});

test('a ClusterRole that only reads what a namespace holds becomes a Role', async () => {
  const { objects } = await adapt(
    clusterRights('app', [{ apiGroups: [''], resources: ['configmaps'], verbs: ['watch'] }]),
  );
  expect(objects).toMatchObject([
    { kind: 'Role', metadata: { namespace: target.namespace } },
    { kind: 'RoleBinding', roleRef: { kind: 'Role', name: 'app' } },
  ]);
});

test('all that must be refused is refused at once', async () => {
  const refusal = adapt([
    workload('Deployment', 'app', {
      hostNetwork: true,
      securityContext: { sysctls: [{ name: 'net.core.somaxconn' }] },
    }),
    ...clusterRights('app', [{ resources: ['nodes'], verbs: ['list'] }]),
    object(RBAC, 'Role', { rules: [{ apiGroups: [''], resources: ['services'], verbs: ['create'] }] }),
    object('v1', 'ConfigMap', { data: { url: 'http://billing.prod.svc' } }),
  ]);
  await expect(refusal).rejects.toThrow(
    /billing\.prod.*Remove "hostNetwork".*Remove "net.core.somaxconn".*ClusterRole app is cluster-scoped.*"create" on "services"/s,
  );
});

test('pods that must be spread, or updated by hand, also run and update on one node', async () => {
  const term = { topologyKey: 'kubernetes.io/hostname' };
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
  const { objects } = await adapt([
    workload('StatefulSet', 'db', { affinity }, { updateStrategy: { type: 'OnDelete' } }),
  ]);
  expect(objects[0].spec.updateStrategy).toEqual({ type: 'RollingUpdate' });
  expect(objects[0].spec.template.spec.affinity.podAntiAffinity).toEqual({
    preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: term }],
  });
});

test("the host of a source's Ingress becomes the preview's, once its Service is exposed", async () => {
  const rules = [
    { host: 'acme.com', http: { paths: [{ backend: { service: { name: 'web', port: { number: 80 } } } }] } },
  ];
  const others = { mail: 'ann@acme.com', site: 'https://cdn.acme.com', database: 'acme.com:5432' };
  const sources = () => [
    object('v1', 'ConfigMap', {
      data: { url: 'https://acme.com/api', socket: 'wss://acme.com', host: 'acme.com', ...others },
    }),
    service('web'),
    object('networking.k8s.io/v1', 'Ingress', { spec: { rules } }),
  ];
  const { objects } = await adapt(sources(), {}, [{ service: 'web', port: 80, url: 'http://web.preview.test' }]);
  expect(objects[0].data).toEqual({
    url: 'http://web.preview.test/api',
    socket: 'ws://web.preview.test',
    host: 'web.preview.test',
    ...others,
  });
  expect((await adapt(sources())).notes).toContain('ConfigMap a names acme.com, which leads outside the preview');
});

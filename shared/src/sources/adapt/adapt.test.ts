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

async function adapt(objects: object[], allowed = {}) {
  const settings = { clusterKinds: [], customKinds: [], ...allowed };
  const steps = objects.map((one) => ({ object: one as never, origin: { file: 'app.yaml', line: 3 } }));
  const result = await adaptObjects(
    steps,
    { target, settings, engines: [], allowed: [], secrets: new Set() } as never,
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

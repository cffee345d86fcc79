import { type Cluster, connect, type KubeObject, list, targetOf, up } from '@slipway/core';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { images, kubectl, signOidcToken, until } from '../harness/cluster.ts';
import { idleApp } from '../harness/safety/app.ts';
import { asAdmin, type Installation, installOwn, POOL, uniqueName } from '../harness/safety/installation.ts';
import { confinedKubeconfig, uniqueRepo } from '../harness/slipway.ts';

// Every forbidden write is a dry run, which passes through RBAC and admission as a real one does.

const RBAC = 'rbac.authorization.k8s.io';
const ENFORCE = 'pod-security.kubernetes.io/enforce';
const BY_RBAC = /cannot \w+ resource/;
const oidcRepo = uniqueRepo();
const foreign = uniqueName('bystander');

let own: Installation;
let home: string;
/** A preview of the installation in slipway-system. */
let neighbour: string;
let others: Cluster;
/** An engine's account, to which the credential has handed all that it can. */
let engine: Cluster;
let oidcKubeconfig: string;

const object = (apiVersion: string, kind: string, namespace: string | undefined, rest = {}, name = 'probe') => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...rest,
});
const apply = (what: KubeObject, as = own.confined) => as.client.apply(what, { dryRun: true });
const call = (method: 'GET' | 'POST' | 'DELETE', path: string, body?: object) =>
  own.confined.client.text({ method, path, body, query: method === 'GET' ? {} : { dryRun: 'All' } });
const relabel = (name: string, metadata: object, as = own.confined) =>
  as.client.text({
    method: 'PATCH',
    path: `/api/v1/namespaces/${name}`,
    query: { dryRun: 'All' },
    contentType: 'application/merge-patch+json',
    body: { metadata },
  });
const namespace = (name: string, labels: object) => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: {
    name,
    labels: { 'app.kubernetes.io/managed-by': 'slipway', 'slipway.dev/installation': own.name, ...labels },
  },
});
const binding = (where: string | undefined, role: string, subject: object, name = 'slipway-deployer') =>
  object(
    `${RBAC}/v1`,
    where ? 'RoleBinding' : 'ClusterRoleBinding',
    where,
    { roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role }, subjects: [subject] },
    name,
  );
const deployer = () => ({ kind: 'ServiceAccount', name: 'slipway-deployer', namespace: own.name });
const previewRole = () => `slipway.${own.name}.environment`;
const pod = (spec: object, container = {}) =>
  object('v1', 'Pod', home, { spec: { containers: [{ name: 'main', image: images.busybox, ...container }], ...spec } });
const service = (spec: object) => object('v1', 'Service', home, { spec: { ports: [{ port: 80 }], ...spec } });
const backend = { service: { name: 'web', port: { number: 8080 } } };
const ingress = (host: string | undefined, spec = {}, annotations = {}) => ({
  ...object('networking.k8s.io/v1', 'Ingress', home),
  metadata: { name: 'probe', namespace: home, annotations },
  spec: { rules: [{ host, http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }], ...spec },
});
const route = (hostnames?: string[], backendRef = {}) =>
  object('gateway.networking.k8s.io/v1', 'HTTPRoute', home, {
    spec: { hostnames, rules: [{ backendRefs: [{ name: 'web', port: 8080, ...backendRef }] }] },
  });
const portRoute = (entryPoint: string) =>
  object('traefik.io/v1alpha1', 'IngressRouteTCP', home, {
    spec: { entryPoints: [entryPoint], routes: [{ match: 'HostSNI(`*`)', services: [{ name: 'web', port: 8080 }] }] },
  });
const shared = (port: number, selector = { app: 'traefik' }, name = own.name) =>
  object(
    'v1',
    'Service',
    'edge',
    { spec: { type: 'LoadBalancer', selector, ports: [{ name: 'probe', protocol: 'TCP', port, targetPort: port }] } },
    name,
  );
const role = (rule: object, name = 'probe') => object(`${RBAC}/v1`, 'Role', home, { rules: [rule] }, name);

beforeAll(async () => {
  own = await installOwn('confined', { pool: true, flags: ['--oidc-group', `github:${oidcRepo}`] });
  others = connect({ kubeconfigFile: confinedKubeconfig, systemNamespace: 'slipway-system' });
  const identity = { repo: uniqueRepo(), pr: 1 };
  [home, neighbour] = [targetOf(own.confined, identity).namespace, targetOf(others, identity).namespace];
  [oidcKubeconfig] = await Promise.all([
    asAdmin(own.name, ['kubeconfig', '--oidc']).then(({ stdout }) => String(stdout)),
    ...[own.confined, others].map((cluster) => up(cluster, { identity, directory: idleApp() })),
    kubectl('create', 'namespace', foreign).then(() => kubectl('create', 'secret', 'generic', 'probe', '-n', foreign)),
  ]);
  const rules = [
    { apiGroups: [''], resources: ['namespaces', 'services'], verbs: ['create', 'patch'] },
    { apiGroups: ['networking.k8s.io'], resources: ['ingresses'], verbs: ['create', 'patch'] },
  ];
  await own.confined.client.apply(object(`${RBAC}/v1`, 'Role', home, { rules }, 'wide'));
  await own.confined.client.apply(
    object(
      `${RBAC}/v1`,
      'RoleBinding',
      home,
      {
        roleRef: { apiGroup: RBAC, kind: 'Role', name: 'wide' },
        subjects: [{ kind: 'ServiceAccount', name: 'web', namespace: home }],
      },
      'wide',
    ),
  );
  const token = await kubectl('create', 'token', 'web', '-n', home);
  engine = connect({ kubeconfigFile: own.kubeconfig, systemNamespace: own.name, token: async () => token });
});

afterAll(async () => {
  await kubectl('delete', 'namespace', foreign, neighbour, '--wait=false');
  await Promise.all([own.remove(), others.close(), engine.close()]);
});

const DENIALS: Record<string, [what: string, attempt: () => Promise<unknown>, reason: RegExp][]> = {
  read: [
    ["another namespace's Secret", () => call('GET', `/api/v1/namespaces/${foreign}/secrets/probe`), BY_RBAC],
    ['the Secrets of all namespaces', () => call('GET', '/api/v1/secrets'), BY_RBAC],
    ["another installation's preview", () => call('GET', `/api/v1/namespaces/${neighbour}/secrets`), BY_RBAC],
    [
      "another installation's settings",
      () => call('GET', '/api/v1/namespaces/slipway-system/secrets/slipway-settings'),
      BY_RBAC,
    ],
    [
      'the stored token beside its own settings',
      () => call('GET', `/api/v1/namespaces/${own.name}/secrets/slipway-deployer-token`),
      BY_RBAC,
    ],
    ["another namespace's pods", () => call('GET', `/api/v1/namespaces/${foreign}/pods`), BY_RBAC],
  ],
  'write outside previews': [
    ['a ConfigMap', () => apply(object('v1', 'ConfigMap', foreign)), BY_RBAC],
    [
      'a Lease',
      () => own.confined.client.create(object('coordination.k8s.io/v1', 'Lease', foreign), { dryRun: true }),
      /only write in the namespaces of its own/,
    ],
    ['its own settings', () => apply(object('v1', 'Secret', own.name, {}, 'slipway-settings')), BY_RBAC],
    ["the router's own Service", () => apply(shared(POOL.from, { app: 'traefik' }, 'traefik')), BY_RBAC],
    [
      'a namespace of another name',
      () => apply(namespace('production-probe', { [ENFORCE]: 'baseline' })),
      /only touch the namespaces of its own/,
    ],
    [
      'a namespace for another installation',
      () => apply(namespace('preview-probe', { [ENFORCE]: 'baseline', 'slipway.dev/installation': 'slipway-system' })),
      /only touch the namespaces of its own/,
    ],
    [
      "its labels onto another's namespace",
      () => relabel(foreign, namespace(foreign, { [ENFORCE]: 'baseline' }).metadata),
      /only touch the namespaces of its own/,
    ],
    [
      "its labels onto another installation's preview",
      () => relabel(neighbour, namespace(neighbour, {}).metadata),
      /only touch the namespaces of its own/,
    ],
    [
      "the deletion of another's namespace",
      () => call('DELETE', `/api/v1/namespaces/${foreign}`),
      /only touch the namespaces of its own/,
    ],
    [
      "the deletion of another installation's preview",
      () => call('DELETE', `/api/v1/namespaces/${neighbour}`),
      /only touch the namespaces of its own/,
    ],
    [
      "the deletion of another installation's lock",
      () => call('DELETE', `/apis/coordination.k8s.io/v1/namespaces/${neighbour}/leases/slipway`),
      /only write in the namespaces of its own/,
    ],
    [
      'a claim on an existing volume',
      () =>
        apply(
          object('v1', 'PersistentVolumeClaim', home, {
            spec: { volumeName: 'probe', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } },
          }),
        ),
      /existing volume/,
    ],
  ],
  'loosen Pod Security': [
    ['by a new namespace without it', () => apply(namespace('preview-probe', {})), /Pod Security/],
    [
      'by a new privileged namespace',
      () => apply(namespace('preview-probe', { [ENFORCE]: 'privileged' })),
      /Pod Security/,
    ],
    ['by changing the level', () => relabel(home, { labels: { [ENFORCE]: 'privileged' } }), /Pod Security/],
    ['by removing the level', () => relabel(home, { labels: { [ENFORCE]: null } }), /Pod Security/],
    ['by pinning an old version', () => relabel(home, { labels: { [`${ENFORCE}-version`]: 'v1.0' } }), /own labels/],
    [
      'by leaving the installation',
      () => relabel(home, { labels: { 'slipway.dev/installation': null } }),
      /only touch the namespaces of its own/,
    ],
    [
      "by an annotation that steers the namespace's pods",
      () => relabel(home, { annotations: { 'scheduler.alpha.kubernetes.io/node-selector': 'a=b' } }),
      /own annotations/,
    ],
    [
      "through an engine's account",
      () => relabel(home, { labels: { [ENFORCE]: 'privileged' } }, engine),
      /Pod Security/,
    ],
    ['by a privileged pod', () => apply(pod({}, { securityContext: { privileged: true } })), /violates PodSecurity/],
    [
      "by a pod with a node's folder",
      () => apply(pod({ volumes: [{ name: 'probe', hostPath: { path: '/probe' } }] })),
      /violates PodSecurity/,
    ],
    ['by a pod of system priority', () => apply(pod({ priorityClassName: 'system-node-critical' })), /system priority/],
  ],
  'claim a host or port that is not for previews': [
    ['by an Ingress', () => apply(ingress('shop.acme.example')), /one label under/],
    ['by a name that only ends like the domain', () => apply(ingress('evilpreview.localhost')), /one label under/],
    ['by a wildcard', () => apply(ingress('*.preview.localhost')), /one label under/],
    ['by a rule without a host', () => apply(ingress(undefined)), /one label under/],
    [
      'by a default backend',
      () => apply(ingress('a.preview.localhost', { defaultBackend: backend })),
      /one label under/,
    ],
    [
      'by a TLS host',
      () => apply(ingress('a.preview.localhost', { tls: [{ hosts: ['shop.acme.example'] }] })),
      /one label under/,
    ],
    [
      'by an alias',
      () =>
        apply(ingress('a.preview.localhost', {}, { 'nginx.ingress.kubernetes.io/server-alias': 'shop.acme.example' })),
      /annotations/,
    ],
    [
      "by a Service's DNS record",
      () =>
        apply({
          ...service({}),
          metadata: {
            name: 'probe',
            namespace: home,
            annotations: { 'external-dns.alpha.kubernetes.io/hostname': 'shop.acme.example' },
          },
        }),
      /DNS record/,
    ],
    ['by an HTTPRoute', () => apply(route(['shop.acme.example'])), /one label under/],
    ['by an HTTPRoute without hosts', () => apply(route()), /one label under/],
    [
      "by a route to another's Service",
      () => apply(route(['a.preview.localhost'], { namespace: foreign })),
      /own Services/,
    ],
    ["by Traefik's own route", () => apply(object('traefik.io/v1alpha1', 'IngressRoute', home)), BY_RBAC],
    ["by the router's HTTPS entry point", () => apply(portRoute('websecure')), /entry point of the pool/],
    ['by a port outside the pool', () => apply(shared(22)), /ports of the pool/],
    ['by pointing the shared Service elsewhere', () => apply(shared(POOL.from, { app: 'other' })), /router's pods/],
    ['by a node port', () => apply(service({ type: 'NodePort' })), /no node port/],
    ['by an external address', () => apply(service({ externalIPs: ['192.0.2.1'] })), /external address/],
    ["through an engine's account", () => apply(ingress('shop.acme.example'), engine), /one label under/],
  ],
  'gain rights': [
    [
      "by its grant in another's namespace",
      () => apply(binding(foreign, previewRole(), deployer())),
      /only write in the namespaces of its own/,
    ],
    [
      "by its grant in the router's namespace",
      () => apply(binding('edge', previewRole(), deployer())),
      /only write in the namespaces of its own/,
    ],
    [
      "by a binding of another name in another's namespace",
      () => apply(binding(foreign, previewRole(), deployer(), 'probe')),
      BY_RBAC,
    ],
    ['by a binding across the cluster', () => apply(binding(undefined, previewRole(), deployer())), BY_RBAC],
    [
      'by cluster-admin within a preview',
      () => apply(binding(home, 'cluster-admin', deployer(), 'probe')),
      /not currently held/,
    ],
    [
      'by a Role with more than it has',
      () => apply(role({ apiGroups: ['*'], resources: ['*'], verbs: ['*'] })),
      /not currently held/,
    ],
    [
      'by passing its grant to a user',
      () => apply(binding(home, previewRole(), { apiGroup: RBAC, kind: 'User', name: 'probe' }, 'probe')),
      /own service accounts/,
    ],
    [
      'by passing its grant to an engine',
      () => apply(binding(home, previewRole(), { kind: 'ServiceAccount', name: 'web', namespace: home }, 'probe')),
      /own service accounts/,
    ],
    [
      'by changing its own role',
      () => apply(object(`${RBAC}/v1`, 'ClusterRole', undefined, {}, previewRole())),
      BY_RBAC,
    ],
    [
      'by deleting a policy',
      () =>
        call(
          'DELETE',
          `/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/slipway.${own.name}.outside`,
        ),
      BY_RBAC,
    ],
    [
      "by a token for another's account",
      () => call('POST', `/api/v1/namespaces/${foreign}/serviceaccounts/default/token`, { spec: {} }),
      BY_RBAC,
    ],
    [
      'by a fresh token for itself',
      () => call('POST', `/api/v1/namespaces/${own.name}/serviceaccounts/slipway-deployer/token`, { spec: {} }),
      BY_RBAC,
    ],
  ],
};

describe.each(Object.entries(DENIALS))('the confined credential may not %s', (_, cases) => {
  test.concurrent.each(cases)('%s', async (_, attempt, reason) => {
    await expect(attempt()).rejects.toMatchObject({ code: 403, message: expect.stringMatching(reason) });
  });
});

test('the same writes pass when they keep to a preview', async () => {
  const allowed = [
    namespace('preview-probe', { [ENFORCE]: 'baseline' }),
    pod({}),
    service({}),
    ingress('a.preview.localhost'),
    route(['a.preview.localhost']),
    portRoute(`tcp-${POOL.from}`),
    shared(POOL.from),
    binding(home, previewRole(), deployer()),
  ];
  for (const one of allowed) expect(await apply(one)).toMatchObject({ kind: one.kind });
  expect(await apply(ingress('a.preview.localhost'), engine)).toMatchObject({ kind: 'Ingress' });
});

test("an operator's label on a preview survives a deploy, and the credential can't remove it", async () => {
  await kubectl('label', 'namespace', home, 'team=payments');
  const [{ identity }] = await list(own.confined);
  await up(own.confined, { identity, directory: idleApp(), ttl: '9d' });
  await expect(relabel(home, { labels: { team: null } })).rejects.toThrow(/own labels/);
});

test('it is refused install and kubeconfig, with the reason', async () => {
  for (const { exitCode, stderr } of await Promise.all(
    [['install', '--max-pods', '999'], ['kubeconfig']].map((args) => own.run(args)),
  )) {
    expect({ exitCode, stderr }).toEqual({
      exitCode: 1,
      stderr: expect.stringContaining("takes a cluster administrator's kubeconfig"),
    });
  }
});

describe('signing in by OIDC', () => {
  const signIn = (repository: string) =>
    connect({
      kubeconfig: oidcKubeconfig,
      systemNamespace: own.name,
      token: async () => signOidcToken({ sub: `repo:${repository}:pull_request`, repository }),
    });

  test('needs no stored secret, and is as confined', async () => {
    expect(oidcKubeconfig).not.toMatch(/token|key/);
    const cluster = signIn(oidcRepo);
    expect(await up(cluster, { identity: { repo: oidcRepo, pr: 1 }, directory: idleApp() })).toMatchObject({
      outcome: 'deployed',
    });
    await expect(apply(binding(foreign, previewRole(), deployer()), cluster)).rejects.toThrow(
      /only write in the namespaces of its own/,
    );
    await cluster.close();
  });

  test('is refused to another repository, and to one that was taken off the list', async () => {
    const [stranger, former] = [signIn(uniqueRepo()), signIn(oidcRepo)];
    await expect(list(stranger)).rejects.toThrow(/cannot impersonate/);
    expect((await asAdmin(own.name, ['install', '--no-oidc-group'])).exitCode).toBe(0);
    await until(
      'the refusal',
      () =>
        list(former).then(
          () => false,
          (error: Error) => /cannot impersonate/.test(error.message),
        ),
      20,
    );
    await Promise.all([stranger.close(), former.close()]);
  });
});

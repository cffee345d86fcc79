import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { installCrds } from './crds.ts';
import { selfSign } from './credentials.ts';
import { images } from './images.ts';
import { kubectl, kubectlApply } from './kubectl.ts';
import { network, paths, portPool } from './layout.ts';
import { until } from './waiting.ts';

const labels = { app: 'traefik' };
const metadata = { name: 'traefik', namespace: 'edge', labels };
const pool = Array.from({ length: portPool.to - portPool.from + 1 }, (_, index) => portPool.from + index);

/** The default of 2 s would be most of every test's time. */
const QUICK_BATCHES = '--providers.providersthrottleduration=50ms';

const container = {
  name: 'traefik',
  image: images.traefik,
  args: [
    '--global.checknewversion=false',
    '--global.sendanonymoususage=false',
    '--entrypoints.web.address=:80',
    '--entrypoints.websecure.address=:443',
    '--entrypoints.websecure.http.tls=true',
    ...pool.flatMap((port) => [
      `--entrypoints.tcp-${port}.address=:${port}`,
      `--entrypoints.udp-${port}.address=:${port}/udp`,
    ]),
    '--providers.kubernetesingress.ingressendpoint.publishedservice=edge/traefik',
    '--providers.kubernetescrd',
    `--providers.kubernetesgateway.statusaddress.ip=${network.node}`,
    QUICK_BATCHES,
  ],
  ports: [
    { name: 'web', containerPort: 80 },
    { name: 'websecure', containerPort: 443 },
  ],
};

const controller = [
  { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'edge' } },
  { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
  {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRoleBinding',
    metadata: { name: 'traefik' },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', name: 'traefik', namespace: 'edge' }],
  },
  {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'IngressClass',
    metadata: { name: 'traefik', annotations: { 'ingressclass.kubernetes.io/is-default-class': 'true' } },
    spec: { controller: 'traefik.io/ingress-controller' },
  },
  {
    apiVersion: 'v1',
    kind: 'Service',
    metadata,
    spec: {
      type: 'LoadBalancer',
      selector: labels,
      ports: container.ports.map(({ name, containerPort }) => ({ name, port: containerPort })),
    },
  },
  {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata,
    spec: {
      selector: { matchLabels: labels },
      strategy: { type: 'Recreate' },
      template: {
        metadata: { labels },
        spec: {
          hostNetwork: true,
          serviceAccountName: 'traefik',
          terminationGracePeriodSeconds: 1,
          containers: [container],
        },
      },
    },
  },
];

const allowedRoutes = { namespaces: { from: 'All' } };
const gateway = [
  {
    apiVersion: 'gateway.networking.k8s.io/v1',
    kind: 'GatewayClass',
    metadata: { name: 'traefik' },
    spec: { controllerName: 'traefik.io/gateway-controller' },
  },
  {
    apiVersion: 'gateway.networking.k8s.io/v1',
    kind: 'Gateway',
    metadata: { name: 'edge', namespace: 'edge' },
    spec: {
      gatewayClassName: 'traefik',
      listeners: [
        { name: 'web', port: 80, protocol: 'HTTP', allowedRoutes },
        {
          name: 'websecure',
          port: 443,
          protocol: 'HTTPS',
          allowedRoutes,
          tls: { certificateRefs: [{ name: 'traefik' }] },
        },
      ],
    },
  },
];

// With no default certificate, Traefik makes an RSA key for each change to any route: six sevenths of its work.
const defaultCertificate = {
  apiVersion: 'traefik.io/v1alpha1',
  kind: 'TLSStore',
  metadata: { name: 'default', namespace: 'edge' },
  spec: { defaultCertificate: { secretName: 'traefik' } },
};

/** An HTTPS listener needs some certificate. This one names no host in use, so it never shadows a test's own. */
async function placeholderCertificate(): Promise<object> {
  const certificate = await selfSign('edge', ['DNS:edge.local.test']);
  const stringData = { 'tls.crt': certificate, 'tls.key': await readFile(join(paths.state, 'edge.key'), 'utf8') };
  return { apiVersion: 'v1', kind: 'Secret', type: 'kubernetes.io/tls', metadata, stringData };
}

export async function installEdge(): Promise<void> {
  await installCrds();
  const objects = [...controller, await placeholderCertificate(), defaultCertificate, ...gateway];
  // Discovery lists a new kind a moment after its definition is established.
  await until('the new kinds to be served', () => kubectlApply(...objects).then(() => true));
  await until('the gateway', () =>
    kubectl('wait', '-n', 'edge', '--for=condition=Programmed', '--timeout=30s', 'gateway/edge'),
  );
}

async function restartTraefik(args: string[]): Promise<void> {
  const patch = [{ op: 'replace', path: '/spec/template/spec/containers/0/args', value: args }];
  await kubectl('patch', '-n', 'edge', 'deployment/traefik', '--type=json', '-p', JSON.stringify(patch));
  await kubectl('rollout', 'status', '-n', 'edge', 'deployment/traefik', '--timeout=120s');
}

/** Gives Traefik its default settings, under which it takes changes in batches of 2 s. Returns the way back. */
export async function useDefaultTraefik(): Promise<() => Promise<void>> {
  await restartTraefik(container.args.filter((arg) => arg !== QUICK_BATCHES));
  return () => restartTraefik(container.args);
}

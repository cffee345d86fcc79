// Sources, all in GKE's documentation but the last:
// - "Resource requests in Autopilot": the defaults, and the minimum with bursting.
// - "Configuring Ingress for internal Application Load Balancers": the class's annotation, and the webhook that adds NEGs.
// - github.com/GoogleCloudPlatform/gke-gateway-api, apis/networking/v1/healthcheck_types.go.
import { kubectl, kubectlApply } from '../kubectl.ts';
import { containersOf, type Profile } from './profile.ts';

const NEG = 'cloud.google.com/neg';

/** It acts on workloads, and so before any LimitRange. */
export const autopilot: Profile = {
  kinds: ['AllowlistedWorkload.auto.gke.io'],
  mutate(object) {
    if (object.kind === 'Pod') return;
    for (const container of containersOf(object)) {
      const { requests, limits } = (container.resources ??= {});
      container.resources.requests = { cpu: '500m', memory: '2Gi', ...limits, ...requests };
      if (container.resources.requests.cpu === '10m') container.resources.requests.cpu = '50m';
    }
  },
};

function addNeg({ kind, metadata }, { operation }) {
  if (kind === 'Service' && operation === 'CREATE')
    metadata.annotations = { [NEG]: '{"ingress":true}', ...metadata.annotations };
}

export const gkeIngress: Profile = {
  kinds: ['BackendConfig.cloud.google.com'],
  mutate: addNeg,
  balancer: {
    kind: 'Ingress',
    takes: ({ metadata, spec }) =>
      !spec.ingressClassName && metadata.annotations['kubernetes.io/ingress.class'] === 'gce',
    async serves({ client, route, service, check }) {
      const { namespace, name } = route.metadata;
      const annotations = {
        'ingress.kubernetes.io/backends': '{"k8s1":"HEALTHY"}',
        'ingress.kubernetes.io/url-map': 'k8s2-um',
      };
      await client.request({
        method: 'PATCH',
        path: await client.path({ apiVersion: route.apiVersion, kind: route.kind, namespace, name }),
        query: { fieldManager: 'glbc' },
        contentType: 'application/merge-patch+json',
        body: { metadata: { annotations } },
      });
      const named = JSON.parse(service.metadata.annotations['cloud.google.com/backend-config'] ?? '{}').default;
      const config =
        named &&
        (await client.get({ apiVersion: 'cloud.google.com/v1', kind: 'BackendConfig', namespace, name: named }));
      return NEG in service.metadata.annotations && (await check(config?.spec.healthCheck?.requestPath ?? '/')) === 200;
    },
  },
};

const apiVersion = 'gateway.networking.k8s.io/v1';
const className = 'gke-l7-global-external-managed';

export const gkeGateway: Profile = {
  kinds: ['HealthCheckPolicy.networking.gke.io'],
  objects: [
    {
      apiVersion,
      kind: 'GatewayClass',
      metadata: { name: className },
      spec: { controllerName: 'networking.gke.io/gateway' },
    },
  ],
  async setUp() {
    const listeners = [{ name: 'http', port: 80, protocol: 'HTTP', allowedRoutes: { namespaces: { from: 'All' } } }];
    await kubectlApply({
      apiVersion,
      kind: 'Gateway',
      metadata: { name: 'gke', namespace: 'edge' },
      spec: { gatewayClassName: className, listeners },
    });
    const lastTransitionTime = new Date().toISOString();
    const conditions = ['Accepted', 'Programmed'].map((type) => ({
      type,
      status: 'True',
      reason: type,
      message: '',
      lastTransitionTime,
    }));
    await kubectl(
      'patch',
      '-n',
      'edge',
      'gateway/gke',
      '--subresource=status',
      '--type=merge',
      '-p',
      JSON.stringify({ status: { conditions } }),
    );
    return () => kubectl('delete', '-n', 'edge', 'gateway/gke');
  },
  mutate: addNeg,
  balancer: {
    kind: 'HTTPRoute',
    takes: ({ spec }) => spec.parentRefs[0].name === 'gke',
    async serves({ client, service: { metadata }, check }) {
      const { items } = await client.list({
        apiVersion: 'networking.gke.io/v1',
        kind: 'HealthCheckPolicy',
        namespace: metadata.namespace,
      });
      const config = items.find(({ spec }) => spec.targetRef.name === metadata.name)?.spec.default.config;
      return config?.type === 'TCP' || (await check(config?.httpHealthCheck.requestPath ?? '/')) === 200;
    },
  },
};

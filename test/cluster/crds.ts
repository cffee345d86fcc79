import { kubectl, kubectlApply } from './kubectl.ts';
import { until } from './waiting.ts';

const GATEWAY = 'gateway.networking.k8s.io';

const object = (properties: object = {}): object => ({
  type: 'object',
  'x-kubernetes-preserve-unknown-fields': true,
  properties,
});
const list = (items: object): object => ({ type: 'array', items });
const text = (fallback: string): object => ({ type: 'string', default: fallback });

// Any field is accepted. The schemas hold only the defaults of the Gateway API, which Traefik relies on.
const route = (match: object, matchesByDefault?: object[]): object => ({
  parentRefs: list(object({ group: text(GATEWAY), kind: text('Gateway') })),
  rules: list(
    object({
      matches: { ...list(object(match)), default: matchesByDefault },
      backendRefs: list(object({ group: text(''), kind: text('Service'), weight: { type: 'integer', default: 1 } })),
    }),
  ),
});
const headers = list(object({ type: text('Exact') }));
const path = { ...object({ type: text('PathPrefix'), value: text('/') }), default: {} };
const listener = object({
  allowedRoutes: { ...object({ namespaces: { ...object({ from: text('Same') }), default: {} } }), default: {} },
  tls: object({ mode: text('Terminate'), certificateRefs: list(object({ group: text(''), kind: text('Secret') })) }),
});

export function definition(
  group: string,
  versions: string[],
  kind: string,
  spec: object = {},
  scope = 'Namespaced',
): object {
  const plural = kind.toLowerCase().replace(/ss$/, 'sse').replace(/cy$/, 'cie') + 's';
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved, for tests' } },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        subresources: { status: {} },
        schema: { openAPIV3Schema: object({ spec: object(spec) }) },
      })),
    },
  };
}

// Traefik serves nothing from a provider until it can list every one of that provider's kinds.
const minimal = [
  definition(GATEWAY, ['v1'], 'GatewayClass', {}, 'Cluster'),
  definition(GATEWAY, ['v1'], 'Gateway', { listeners: list(listener) }),
  definition(GATEWAY, ['v1'], 'HTTPRoute', route({ path, headers }, [{}])),
  definition(GATEWAY, ['v1'], 'GRPCRoute', route({ method: object({ type: text('Exact') }), headers })),
  definition(GATEWAY, ['v1'], 'TLSRoute'),
  definition(GATEWAY, ['v1'], 'BackendTLSPolicy'),
  definition(GATEWAY, ['v1', 'v1beta1'], 'ReferenceGrant'),
  ...[
    ...['IngressRoute', 'IngressRouteTCP', 'IngressRouteUDP', 'Middleware', 'MiddlewareTCP'],
    ...['ServersTransport', 'ServersTransportTCP', 'TLSOption', 'TLSStore', 'TraefikService'],
  ].map((kind) => definition('traefik.io', ['v1alpha1'], kind)),
];

/** The upstream definitions from the folder that SLIPWAY_TEST_CRDS names, or else minimal ones. */
export async function installCrds(): Promise<void> {
  const folder = process.env.SLIPWAY_TEST_CRDS;
  await (folder ? kubectl('create', '--validate=false', '-f', folder) : kubectlApply(...minimal));
  // `kubectl wait` fails at once on a definition so new that its conditions are still null.
  await until('the custom resource definitions', () =>
    kubectl('wait', '--for=condition=Established', '--timeout=30s', 'crd', '--all'),
  );
}

import { expect, test } from '@jest/globals';
import type { Cluster } from '../../kube/cluster.ts';
import { KubeError } from '../../kube/errors.ts';
import { checkRouting } from './routing.ts';
import { exposureSettingsSchema } from '../../config/exposure-settings.ts';

const router = { kind: 'ingress', className: 'traefik', dialect: 'traefik' };
const certManager = { tls: { mode: 'cert-manager', issuer: 'acme' } };
const l4 = { driver: 'traefik', namespace: 'edge', selector: { app: 'traefik' }, from: 100, to: 101 };
const pod = (...args: string[]) => ({ Pod: { spec: { containers: [{ args }] } } });
const issuer = (solver: object, status = 'True') => ({
  ClusterIssuer: {
    spec: { acme: { solvers: [solver] } },
    status: { conditions: [{ type: 'Ready', status, message: 'no account' }] },
  },
});

async function finding(check: string, settings: object, objects: Record<string, object>) {
  const get = async ({ kind }: { kind: string }) => {
    if (objects[kind] instanceof Error) throw objects[kind];
    return objects[kind];
  };
  const client = { get, list: async () => ({ items: objects.Pod ? [objects.Pod] : [] }), request: async () => ({}) };
  const exposure = exposureSettingsSchema.parse({
    domain: 'preview.example',
    dns: 'external-dns',
    router,
    ...settings,
  });
  return (await checkRouting({ client } as unknown as Cluster, { exposure })).find((one) => one.check === check);
}

test.each<[string, string, object, Record<string, object>]>([
  ['IngressClass traefik is gone', 'router', {}, {}],
  ['definitions of HTTPRoute have changed', 'definitions', { served: { HTTPRoute: 'v1' } }, {}],
  ['ClusterIssuer acme does not exist', 'tls', certManager, {}],
  ['is not ready: no account', 'tls', certManager, issuer({ dns01: {} }, 'False')],
  ['through a NodePort', 'tls', certManager, issuer({ http01: { ingress: {} } })],
  ['holds no certificate', 'tls', { tls: { mode: 'wildcard', secret: 's' } }, {}],
  ["is not Slipway's", 'ports', { l4 }, { Service: { metadata: {} } }],
  ['No pod in edge', 'ports', { l4 }, {}],
  ['no entry point tcp-101', 'ports', { l4 }, pod('--entryPoints.tcp-100.address=:100')],
  ['reads no ConfigMap', 'ports', { l4: { ...l4, driver: 'ingress-nginx' } }, pod()],
])('doctor says "%s", and how to fix it', async (message, check, settings, objects) => {
  expect(await finding(check, settings, objects)).toEqual({
    check,
    level: 'problem',
    message: expect.stringContaining(message),
    fix: expect.any(String),
  });
});

test('what a confined credential may not see is no problem', async () => {
  expect(await finding('router', {}, { IngressClass: new KubeError(403, {}) })).toMatchObject({
    level: 'ok',
    message: expect.stringContaining('Not checked'),
  });
});

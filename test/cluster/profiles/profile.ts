import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { selfSign } from '../credentials.ts';
import { definition } from '../crds.ts';
import { kubectl, kubectlApply, kubectlCreate } from '../kubectl.ts';
import { network, paths } from '../layout.ts';
import { until } from '../waiting.ts';
import { type Balancer, startBalancer } from './balancer.ts';

/** What one platform does to Slipway, imitated on the local cluster. */
export interface Profile {
  /** Custom kinds that the platform brings, as `Kind.group`. */
  kinds?: string[];
  objects?: object[];
  /** A mutating webhook: changes an object that is being created or updated in a preview. */
  mutate?(object, request): void;
  /** A validating webhook: gives the reason to refuse one. */
  validate?(object, request): string | undefined | Promise<string | undefined>;
  /** The name under which the API server reports a refusal. */
  webhookName?: string;
  /** The platform's own router. */
  balancer?: Balancer;
  /** Any other change to the cluster. It returns the way to undo it. */
  setUp?(): Promise<() => Promise<unknown>>;
}

const RESOURCES = ['namespaces', 'pods', 'services', 'deployments', 'statefulsets', 'jobs', 'ingresses'];

/** The pod that an object is or makes. */
export function podOf(object) {
  return object.kind === 'Pod' ? object : object.spec?.template;
}

export function containersOf(object) {
  const { containers = [], initContainers = [] } = podOf(object)?.spec ?? {};
  return [...containers, ...initContainers];
}

/** Puts a profile in force until it is disposed of. It holds for the whole cluster, so only for a test that runs alone. */
export async function applyProfile(name: string, profile: Profile) {
  await using stack = new AsyncDisposableStack();
  const create = async (objects) => {
    if (!objects.length) return;
    await kubectlApply(...objects);
    const names = objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`);
    stack.defer(() => kubectl('delete', '--ignore-not-found', ...names));
  };
  const kinds = (profile.kinds ?? []).map((text) => text.split(/\.(.*)/));
  await create(kinds.map(([kind, group]) => definition(group, ['v1'], kind)));
  for (const [kind, group] of kinds)
    await until(`the kind ${kind}`, () => kubectl('get', `${kind}.${group}`).then(() => true));
  await create(profile.objects ?? []);
  if (profile.setUp) stack.defer(await profile.setUp());
  const balancer = profile.balancer && stack.use(await startBalancer(profile.balancer));
  if (profile.mutate || profile.validate) {
    const webhook = stack.use(await startWebhook(name, profile));
    await create(webhook.configurations);
    await webhook.inForce();
  }
  return Object.assign(stack.move(), { httpPort: balancer?.port });
}

/** It listens on this machine's end of the link to the node, which nothing else reaches. */
async function startWebhook(name: string, { mutate, validate, webhookName }: Profile) {
  const cert = await selfSign(`webhook-${name}`, [`IP:${network.host}`]);
  const called = new Set<string>();
  const review = async (path: string, request) => {
    called.add(path);
    const { uid, object } = request;
    if (path === '/validate') {
      const message = await validate?.(object, request);
      return { uid, allowed: !message, status: message && { code: 403, message } };
    }
    mutate?.(object, request);
    const patch = ['metadata', 'spec'].map((field) => ({ op: 'add', path: `/${field}`, value: object[field] ?? {} }));
    return { uid, allowed: true, patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') };
  };
  const key = readFileSync(join(paths.state, `webhook-${name}.key`));
  const server = createServer({ cert, key }, async (request, response) => {
    const body = await json(request);
    const answer = await review(request.url.split('?')[0], body.request);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ apiVersion: body.apiVersion, kind: body.kind, response: answer }));
  });
  await once(server.listen(0, network.host), 'listening');

  const configuration = (kind: string, path: string) => ({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind,
    metadata: { name: `profile-${name}` },
    webhooks: [
      {
        name: webhookName ?? `${name}.profiles.local.test`,
        clientConfig: { url: `https://${network.host}:${server.address().port}${path}`, caBundle: btoa(cert) },
        rules: [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE', 'UPDATE'], resources: RESOURCES }],
        namespaceSelector: { matchExpressions: [{ key: 'slipway.dev/installation', operator: 'Exists' }] },
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        timeoutSeconds: 30,
      },
    ],
  });
  const probe = {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'probe', labels: { 'slipway.dev/installation': 'probe' } },
  };
  return {
    configurations: [
      configuration('MutatingWebhookConfiguration', '/mutate'),
      configuration('ValidatingWebhookConfiguration', '/validate'),
    ],
    inForce: () =>
      until('the webhooks', async () => {
        await kubectlCreate(probe, '--dry-run=server').catch(() => {});
        return called.size === 2;
      }),
    async [Symbol.asyncDispose]() {
      server.close();
      server.closeAllConnections();
    },
  };
}

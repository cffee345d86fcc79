// Helm answers `lookup` and `.Capabilities` by asking a Kubernetes API. It is given this read-only one on the loopback
// address, so that a chart sees the environment's own objects and never the cluster's credential.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { ServedKind, ServedVersion } from '../../kube/discovery.ts';
import { groupOf } from '../../kube/object.ts';
import type { Capabilities } from './capabilities.ts';
import type { Lookup } from './lookup.ts';
import { CALLBACK, type Callback } from './edits.ts';

/** A callback travels in the request's path, and may hold a whole file for `tpl`. */
const MAX_HEADER_BYTES = 8 * 1024 * 1024;
const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
const RESOURCE_PATH =
  /^\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))(?:\/namespaces\/([^/]+)(?=\/))?(?:\/([^/]+))?(?:\/([^/]+))?$/;
const NOT_FOUND = { apiVersion: 'v1', kind: 'Status', status: 'Failure', reason: 'NotFound', code: 404 };

const CALLBACKS: ServedVersion = {
  apiVersion: CALLBACK.apiVersion,
  kinds: [{ kind: CALLBACK.kind, group: groupOf(CALLBACK), plural: 'callbacks', namespaced: false }],
};

export interface ChartApi {
  capabilities: Capabilities;
  namespace: string;
  lookup: Lookup;
  answer(callback: Callback): string;
}

/** Serves the API while `work` runs, which gets a kubeconfig's text. An error in answering is thrown from here. */
export async function withApiServer<T>(api: ChartApi, work: (kubeconfig: string) => Promise<T>): Promise<T> {
  // Other users of the machine can reach the port, and Helm sends no token over plain HTTP.
  const secretPath = `/${randomBytes(16).toString('hex')}`;
  let failure: Error | undefined;
  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES }, ({ method, url = '' }, response) => {
    if (method !== 'GET' || !url.startsWith(`${secretPath}/`)) return void response.writeHead(403).end();
    const [path = ''] = url.slice(secretPath.length).split('?');
    const type = path === '/api' || path === '/apis' ? AGGREGATED : 'application/json';
    replyTo(path, api).then(
      (body) => response.writeHead(body ? 200 : 404, { 'content-type': type }).end(JSON.stringify(body ?? NOT_FOUND)),
      (error: Error) => {
        failure ??= error;
        response.writeHead(400).end();
      },
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}${secretPath}`;
  const kubeconfig = {
    'current-context': 'preview',
    contexts: [{ name: 'preview', context: { cluster: 'preview' } }],
    clusters: [{ name: 'preview', cluster: { server: address } }],
  };
  try {
    return await work(JSON.stringify(kubeconfig));
  } catch (error) {
    throw failure ?? error;
  } finally {
    server.close().closeAllConnections();
  }
}

async function replyTo(path: string, api: ChartApi): Promise<object | undefined> {
  const { version, served } = api.capabilities;
  if (path === '/version') return version;
  if (path === '/api') return groupList(served.filter((one) => !groupOf(one)));
  if (path === '/apis') return groupList(served.filter((one) => groupOf(one)));

  const [, core, grouped, namespace = api.namespace, plural, encodedName] = RESOURCE_PATH.exec(path) ?? [];
  const apiVersion = core ?? grouped ?? '';
  const kinds = [CALLBACKS, ...served].find((one) => one.apiVersion === apiVersion)?.kinds;
  if (!plural) return kinds && resourceList(apiVersion, kinds);

  const name = encodedName && decodeURIComponent(encodedName);
  if (apiVersion === CALLBACK.apiVersion && name) {
    return { ...CALLBACK, answer: api.answer(JSON.parse(Buffer.from(name, 'base64').toString()) as Callback) };
  }
  const { kind, namespaced } = kinds?.find((one) => one.plural === plural) ?? {};
  if (!kind) return undefined;
  const items = namespaced && namespace === api.namespace ? await api.lookup({ apiVersion, kind }, name) : [];
  return name ? items[0] : { apiVersion, kind: `${kind}List`, metadata: {}, items };
}

function resourceList(groupVersion: string, kinds: ServedKind[]): object {
  const resources = kinds.map(({ kind, plural, namespaced }) => ({ kind, name: plural, namespaced }));
  return { apiVersion: 'v1', kind: 'APIResourceList', groupVersion, resources };
}

function groupList(served: ServedVersion[]): object {
  const items = [...new Set(served.map(groupOf))].map((group) => ({
    metadata: { name: group },
    versions: served
      .filter((one) => groupOf(one) === group)
      .map(({ apiVersion, kinds }) => {
        const version = apiVersion.split('/').at(-1);
        const resources = kinds.map(({ kind, plural, namespaced }) => ({
          resource: plural,
          scope: namespaced ? 'Namespaced' : 'Cluster',
          responseKind: { group, version, kind },
        }));
        return { version, resources };
      }),
  }));
  return { apiVersion: 'apidiscovery.k8s.io/v2', kind: 'APIGroupDiscoveryList', items };
}

import { readFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { once } from 'node:events';
import { join } from 'node:path';
import { TOKEN_HEADER } from '@slipway/core';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { addresses, images, importImage, kubectl, until } from '../harness/cluster.ts';
import { preview } from '../harness/preview.ts';
import { startProxy } from '../harness/proxy.ts';
import { confinedKubeconfig, get, installSlipway } from '../harness/slipway.ts';

const IMAGE = 'local.test/kurtosis-stand-in:1';
const flags = ['--image', `engine=${IMAGE}`, '--var', 'version=1'];
const read = (path) => readFileSync(join(import.meta.dirname, path), 'utf8');
let installation;
const example = () => preview({ 'slipway.yaml': read('../../examples/kurtosis/slipway.yaml') }, installation.env);

beforeAll(async () => {
  installation = await installSlipway('slipway-kurtosis', ['--allow-cluster-kind', 'ClusterRole']);
});

beforeAll(() =>
  importImage(IMAGE, {
    from: images.node,
    files: { 'engine.mjs': read('../fixtures/core/kurtosis-engine.mjs') },
    config: { Cmd: ['node', '/engine.mjs'] },
  }),
);

/** The namespace, and what lies outside it. */
const leftOf = (id) =>
  kubectl('get', 'namespaces,clusterroles,clusterrolebindings', '-l', `slipway.dev/environment=${id}`, '-o', 'name');

async function idOf(app) {
  const [first] = parseAllDocuments((await app.run('plan', flags)).stdout);
  return first.getIn(['metadata', 'labels', 'slipway.dev/environment']);
}

describe("an engine in the shape of Kurtosis's", () => {
  test.concurrent('lists the nodes with its token, answers gRPC, and goes whole with its namespace', async () => {
    await using app = example();
    const [{ endpoints, namespace }, id] = await Promise.all([app.up(undefined, flags), idOf(app)]);
    const headers = { [TOKEN_HEADER]: (await app.run('token')).stdout };
    expect(await get(`${endpoints.rest.url}/nodes`, { headers })).toMatchObject({ status: 200, body: 'node-1' });
    expect((await get(`${endpoints.rest.url}/secrets`, { headers })).status).toBe(403);
    expect((await get(`${endpoints.rest.url}/nodes`)).status).toBe(401);

    const session = connect(`http://${addresses.node}`);
    const call = session.request({
      ':method': 'POST',
      ':authority': endpoints.grpc.host,
      ':path': '/engine_api.EngineService/GetEngineInfo',
      'content-type': 'application/grpc',
      ...headers,
    });
    const [trailers] = await once(call.end(Buffer.alloc(5)).resume(), 'trailers');
    session.destroy();
    expect(trailers['grpc-status']).toBe('0');

    expect((await leftOf(id)).split('\n')).toHaveLength(3);
    await kubectl('delete', 'namespace', namespace, '--wait=false');
    await until('the cluster role to go with the namespace', async () => (await leftOf(id)) === '');
  });

  const steps = [
    'namespaces',
    'leases',
    'serviceaccounts',
    'clusterroles',
    'clusterrolebindings',
    'pods',
    'services',
    'ingresses',
  ];
  test.concurrent.each(steps)('leaves nothing when creating its %s fails', async (resource) => {
    await using app = example();
    await using proxy = await startProxy({
      kubeconfig: installation.kubeconfig,
      intercept: ({ method, path }) =>
        ['POST', 'PATCH'].includes(method) && new RegExp(`/${resource}(/[^/]+)?$`).test(path)
          ? { status: 400, body: { message: 'refused for the test' } }
          : undefined,
    });
    const [result, id] = await Promise.all([
      app.tryUp(undefined, flags, { env: { KUBECONFIG: proxy.kubeconfig } }),
      idOf(app),
    ]);
    expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('refused for the test') });
    await until('everything to go', async () => (await leftOf(id)) === '');
  });

  test.concurrent('is refused where the installation does not allow cluster rules', async () => {
    const env = { KUBECONFIG: confinedKubeconfig, SLIPWAY_SYSTEM_NAMESPACE: '' };
    expect(await example().tryUp(undefined, flags, { env })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('--allow-cluster-kind ClusterRole'),
    });
  });

  test.concurrent('names what it could not undo', async () => {
    await using app = example();
    await using proxy = await startProxy({
      kubeconfig: installation.kubeconfig,
      intercept: ({ method, path }) =>
        (method === 'PATCH' && path.includes('/services/')) || (method === 'DELETE' && /namespaces\/[^/]+$/.test(path))
          ? { status: 400 }
          : undefined,
    });
    const { stderr } = await app.tryUp(undefined, flags, { env: { KUBECONFIG: proxy.kubeconfig } });
    expect(stderr).toMatch(/The namespace preview-app-pr-1-\w+ could not be deleted: .* `slipway down app-pr-1-\w+`/);
    expect(stderr).not.toContain('The environment was removed.');
  });
});

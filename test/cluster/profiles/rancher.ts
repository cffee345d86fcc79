// Sources:
// - github.com/rancher/webhook, pkg/resources/core/v1/namespace: "PSA Label Validation" in Namespace.md.
// - Rancher's kubeconfigs lead to its own server under /k8s/clusters/ID, which signs in users by its own tokens.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import https from 'node:https';
import { join } from 'node:path';
import { selfSign } from '../credentials.ts';
import { kubectlCreate } from '../kubectl.ts';
import { paths } from '../layout.ts';
import type { Profile } from './profile.ts';

const LEVEL = 'pod-security.kubernetes.io/enforce';

export const rancher: Profile = {
  kinds: ['Setting.management.cattle.io'],
  webhookName: 'rancher.cattle.io.namespaces',
  async validate({ kind, metadata }, { oldObject, userInfo }) {
    if (kind !== 'Namespace' || metadata.labels[LEVEL] === oldObject?.metadata.labels[LEVEL]) return undefined;
    const resourceAttributes = { verb: 'updatepsa', group: 'management.cattle.io', resource: 'projects' };
    const spec = { user: userInfo.username, groups: userInfo.groups, resourceAttributes };
    const { status } = await kubectlCreate({
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SubjectAccessReview',
      spec,
    });
    return status.allowed ? undefined : 'Unauthorized';
  },
};

/** An administrator's kubeconfig that leads to a proxy with a certificate of its own, which takes no other token. */
export async function startRancherProxy() {
  const prefix = '/k8s/clusters/local';
  const kubeconfig = JSON.parse(readFileSync(paths.kubeconfig, 'utf8'));
  const [{ cluster }] = kubeconfig.clusters;
  const [{ user }] = kubeconfig.users;
  const { server: apiServer, 'certificate-authority-data': ca } = cluster;
  const cert = await selfSign('rancher', ['IP:127.0.0.1']);
  const server = https.createServer(
    { cert, key: readFileSync(join(paths.state, 'rancher.key')) },
    (request, response) => {
      const { host: _, ...headers } = request.headers;
      if (headers.authorization !== `Bearer ${user.token}`) return void response.writeHead(401).end('{}');
      const url = apiServer + request.url.slice(prefix.length);
      const outgoing = https.request(url, { method: request.method, headers, ca: atob(ca) }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
      );
      request.pipe(outgoing.on('error', () => response.destroy()));
      response.on('close', () => outgoing.destroy());
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  Object.assign(cluster, {
    server: `https://127.0.0.1:${server.address().port}${prefix}`,
    'certificate-authority-data': btoa(cert),
  });
  const file = join(paths.state, `rancher-${server.address().port}.kubeconfig`);
  writeFileSync(file, JSON.stringify(kubeconfig), { mode: 0o600 });
  return {
    kubeconfig: file,
    [Symbol.dispose]() {
      server.close();
      server.closeAllConnections();
    },
  };
}

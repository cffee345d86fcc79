import { readFile } from 'node:fs/promises';
import { Agent } from 'node:https';
import { isIPv6 } from 'node:net';
import { KubeClient } from '../../../shared/src/kube/client.ts';
import { Connections } from '../../../shared/src/kube/connections.ts';
import { Transport } from '../../../shared/src/kube/transport.ts';

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** The core's client, with the pod's own credential. The kubelet replaces the token, so a refusal reads it again. */
export function connectFromPod(): KubeClient {
  const { KUBERNETES_SERVICE_HOST: host = '', KUBERNETES_SERVICE_PORT: port } = process.env;
  const server = new URL(`https://${isIPv6(host) ? `[${host}]` : host}:${port}`);
  const transport = new Transport(async () => {
    const [token, ca] = await Promise.all([readFile(`${ACCOUNT}/token`, 'utf8'), readFile(`${ACCOUNT}/ca.crt`)]);
    const headers = { 'user-agent': 'slipway-gate', authorization: `Bearer ${token}` };
    return { server, headers, connections: new Connections(server, { ca, agent: new Agent({ ca }) }, false) };
  });
  return new KubeClient(transport);
}

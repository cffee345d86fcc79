import type { Agent } from 'node:https';
import type { ClientOptions, WebSocket } from 'ws';
import type { KubeClient } from './client.ts';
import { acceptQuickHandshakes } from './proxy-agent.ts';
import { TYPES } from './resources.ts';

/** Proxies in front of an API server drop a connection that is quiet for a minute. */
export const PING_INTERVAL = 20_000;

/** Starts a WebSocket to a pod's subresource, such as `exec?command=ls`. Each message begins with its channel's number. */
export async function podSocket(
  client: KubeClient,
  pod: { namespace?: string; name: string },
  subresource: string,
  protocol = 'v4.channel.k8s.io',
): Promise<WebSocket> {
  const [config, path] = await Promise.all([client.kubeconfig(), client.path({ ...TYPES.pod, ...pod })]);
  const options: ClientOptions = { handshakeTimeout: 15_000, perMessageDeflate: false };
  await config.applyToHTTPSOptions(options);
  if (config.getCurrentCluster()!.proxyUrl) acceptQuickHandshakes(options.agent as Agent);
  const server = config.getCurrentCluster()!.server.replace(/\/$/, '');
  const { WebSocket } = await import('ws');
  return new WebSocket(`${server}${path}/${subresource}`, protocol, options);
}

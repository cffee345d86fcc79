import type { Agent, RequestOptions } from 'node:https';
import type { KubeConfig } from '@kubernetes/client-node';
import { messageOf, SlipwayError } from '../model/errors.ts';
import { Authenticator } from './authenticator.ts';
import { Connections } from './connections.ts';
import { proxyFor } from './http-proxy.ts';
import { type KubeconfigOptions, loadKubeconfig } from './kubeconfig.ts';
import { acceptQuickHandshakes } from './proxy-agent.ts';

export interface SessionOptions extends KubeconfigOptions {
  /** Supplies the bearer token in place of the kubeconfig's, and is asked again when the cluster refuses it. */
  token?: () => Promise<string>;
  /** Acts as this user, as `kubectl --as` does. */
  impersonate?: string;
}

/** Resolved credentials and the connections that carry them. */
export interface Session {
  /** The shared gate's has none. */
  config?: KubeConfig;
  server: URL;
  headers: Record<string, string>;
  connections: Connections;
}

/** kubectl never sends such traffic through `HTTPS_PROXY`. */
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

export async function openSession(options: SessionOptions, signal?: AbortSignal): Promise<Session> {
  const config = loadKubeconfig(options);
  const cluster = config.getCurrentCluster()!;
  const resolved: RequestOptions = {};
  try {
    const server = new URL(cluster.server);
    // The library knows only the kubeconfig's own proxy, and takes plain HTTP, as to `kubectl proxy`, only unverified.
    const proxyUrl = cluster.proxyUrl || (LOOPBACK.test(server.hostname) ? undefined : proxyFor(server));
    Object.assign(cluster, { proxyUrl, skipTLSVerify: cluster.skipTLSVerify || server.protocol === 'http:' });
    const user = config.getCurrentUser();
    if (options.token && user) Object.assign(user, { token: await options.token() });
    if (options.impersonate && user) Object.assign(user, { impersonateUser: options.impersonate });
    config.addAuthenticator(new Authenticator(cluster, signal));
    await config.applyToHTTPSOptions(resolved);
    if (proxyUrl) acceptQuickHandshakes(resolved.agent as Agent);
    const headers = {
      'user-agent': 'slipway',
      ...(resolved.auth && { authorization: `Basic ${Buffer.from(resolved.auth).toString('base64')}` }),
      ...(resolved.headers as Record<string, string>),
    };
    return { config, server, headers, connections: new Connections(server, resolved, Boolean(proxyUrl)) };
  } catch (cause) {
    throw new SlipwayError(`Could not get credentials for ${cluster.server}: ${messageOf(cause).trim()}`, { cause });
  }
}

import type { RequestInit, Response } from 'node-fetch';
import { proxyFor } from '../kube/http-proxy.ts';
import { proxyAgent } from '../kube/proxy-agent.ts';

const REPLY_TIMEOUT = 8_000;

/** Node's own fetch ignores HTTPS_PROXY, which self-hosted runners rely on. */
export async function send(url: string, init: RequestInit): Promise<Response> {
  const { default: fetch } = await import('node-fetch');
  const agent: RequestInit['agent'] = (target) => {
    const proxy = proxyFor(target);
    return proxy ? proxyAgent(target.protocol, { proxy }) : undefined;
  };
  return fetch(url, { ...init, agent, signal: AbortSignal.timeout(REPLY_TIMEOUT) });
}

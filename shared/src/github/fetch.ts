import { HttpProxyAgent, HttpsProxyAgent } from 'hpagent';
import fetch, { type RequestInit, type Response } from 'node-fetch';
import { proxyFor } from '../kube/http-proxy.ts';

const REPLY_TIMEOUT = 8_000;

/** Node's own fetch ignores HTTPS_PROXY, which self-hosted runners rely on. */
export function send(url: string, init: RequestInit): Promise<Response> {
  const agent: RequestInit['agent'] = (target) => {
    const proxy = proxyFor(target);
    return proxy ? new (target.protocol === 'http:' ? HttpProxyAgent : HttpsProxyAgent)({ proxy }) : undefined;
  };
  return fetch(url, { ...init, agent, signal: AbortSignal.timeout(REPLY_TIMEOUT) });
}

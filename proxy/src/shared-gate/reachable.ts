import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Sleeper } from '../../../shared/src/model/shared-gate.ts';

/** kube-proxy acts once a second, and CoreDNS keeps an answer for five. */
const PATIENCE_MS = { kubeProxy: 1_200, dns: 5_000 };
const PUBLISHING_MS = 200;
const PAUSE_MS = 50;
const SILENCE_MS = 150;

/** Resolves when other engines can reach a sleeper whose pods are ready, or when that is long due. */
export async function whenReachable(namespace: string, { services }: Sleeper): Promise<void> {
  await Promise.all(services.map(({ name, port }) => whenAnswering(`${name}.${namespace}.svc`, port)));
}

/** A headless Service, which has no `port`, answers once its name resolves. */
async function whenAnswering(host: string, port?: number): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS[port ? 'kubeProxy' : 'dns'];
  // Asked too early, DNS would remember that a headless Service has no pods.
  if (!port) await sleep(PUBLISHING_MS);
  for (let address: string | undefined; Date.now() < deadline; await sleep(PAUSE_MS)) {
    address ??= (await lookup(host).catch(() => undefined))?.address;
    if (address && (!port || (await isForwarded(address, port)))) return;
  }
}

/**
 * kube-proxy refuses connections to a Service until it knows of a pod. After that the pod takes them, or its
 * NetworkPolicy drops them, as the gate is admitted only to exposed ports.
 */
async function isForwarded(host: string, port: number): Promise<boolean> {
  const socket = connect({ host, port });
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(SILENCE_MS) });
    return true;
  } catch (error) {
    return (error as Error).name === 'AbortError';
  } finally {
    socket.destroy();
  }
}

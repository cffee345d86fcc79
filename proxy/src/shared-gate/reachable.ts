import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Sleeper } from '../../../shared/src/model/shared-gate.ts';

/** kube-proxy acts once a second, and CoreDNS keeps an answer for five. */
const PATIENCE_MS = { kubeProxy: 1_200, dns: 5_000 };
const PAUSE_MS = 50;
const SILENCE_MS = 150;

/** Resolves when other engines can reach a sleeper whose pods are ready, or when that is long due. */
export async function whenReachable(namespace: string, { services }: Sleeper): Promise<void> {
  await Promise.all(
    services.map(async ({ name, port }) => {
      const deadline = Date.now() + PATIENCE_MS[port ? 'kubeProxy' : 'dns'];
      let address: string | undefined;
      do {
        // Asked too early, DNS would remember that a headless Service has no pods.
        await sleep(PAUSE_MS);
        address ??= (await lookup(`${name}.${namespace}.svc`).catch(() => undefined))?.address;
      } while (!(address && (!port || (await isForwarded(address, port)))) && Date.now() < deadline);
    }),
  );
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

import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import type { ServeTask } from '../../../shared/src/model/snapshot.ts';

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

interface Lease {
  spec: { holderIdentity?: string; renewTime: string; leaseDurationSeconds: number };
}

/**
 * The run that stops a base starts it again, but it may be killed in between. So once that run has let go of the base's
 * lock, or stopped renewing it, this starts whatever is still stopped for this snapshot.
 */
export async function restartWhenAbandoned({
  lease,
  holder,
  patches,
}: NonNullable<ServeTask['restart']>): Promise<void> {
  let renewal = { time: '', seenAt: Date.now() };
  for (;;) {
    const { spec } = JSON.parse(await callApi('GET', lease)) as Lease;
    if (spec.renewTime !== renewal.time) renewal = { time: spec.renewTime, seenAt: Date.now() };
    if (spec.holderIdentity !== holder || Date.now() - renewal.seenAt > spec.leaseDurationSeconds * 1000) break;
    await sleep(1_000);
  }
  for (const { path, body } of patches) await callApi('PATCH', `${path}?fieldManager=slipway`, body);
}

function callApi(method: string, path: string, body?: object[]): Promise<string> {
  const attempt = (): Promise<string> =>
    new Promise((resolve, reject) => {
      const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
      const authorization = `Bearer ${readFileSync(`${ACCOUNT}/token`, 'utf8')}`;
      const headers = { authorization, 'content-type': 'application/json-patch+json' };
      const options = { host, port, method, path, headers, ca: readFileSync(`${ACCOUNT}/ca.crt`) };
      request({ ...options, signal: AbortSignal.timeout(5_000) }, (response) => {
        const status = response.statusCode!;
        // These say that the workload was started already, or is gone.
        const isSettled = method === 'PATCH' && [404, 422].includes(status);
        if (status === 200 || isSettled) resolve(text(response));
        else reject(new Error(`The cluster answered ${response.resume().statusCode}.`));
      })
        .on('error', reject)
        .end(body && JSON.stringify(body));
    });
  return pRetry(attempt, { retries: Infinity, minTimeout: 1_000, factor: 1 });
}

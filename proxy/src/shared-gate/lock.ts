import { hostname } from 'node:os';
import type { KubeClient } from '../../../shared/src/kube/client.ts';
import { LABEL } from '../../../shared/src/kube/labels.ts';
import { TYPES } from '../../../shared/src/kube/resources.ts';
import type { GateState } from '../../../shared/src/model/shared-gate.ts';
import { acquireLease, type Lease, leaseRef } from '../../../shared/src/state/lease.ts';
import type { Preview } from './preview.ts';

/**
 * Does `work` under the lock that deploys take, provided that the preview is then still in this state. The gate holds
 * the lock only while it writes, so a deploy can take over between any two steps of a wake.
 */
export async function whileLocked(
  preview: Preview,
  state: GateState,
  work: (client: KubeClient) => Promise<unknown>,
  onBusy?: (isAlive: boolean) => void,
): Promise<void> {
  const { client, namespace: name } = preview;
  const seen = await client.get<Lease>(leaseRef(preview));
  const target = { name, namespace: name, id: seen?.metadata.labels?.[LABEL.environment] ?? '' };
  // The holder is the pod, so a gate that has crashed need not wait for its own Lease to run out.
  const options = { holder: hostname(), seen, onBusy, read: () => client.get({ ...TYPES.namespace, name }) };
  const [lock, namespace] = await acquireLease(client, target, options);
  try {
    if (namespace?.metadata.uid !== preview.uid || namespace.metadata.deletionTimestamp) return;
    preview.update(namespace);
    if (preview.state === state) await work(client.under(lock.lost));
  } finally {
    await lock.release();
  }
}

import { randomUUID } from 'node:crypto';
import type { Cluster } from '../kube/cluster.ts';
import { hasCode } from '../kube/errors.ts';
import { TYPES } from '../kube/resources.ts';
import { grantObject } from '../state/grant.ts';

/** Whether the cluster's policies stop the two writes that RBAC alone would let through. Both are dry runs. */
export async function isConfined({ client, systemNamespace }: Cluster): Promise<boolean> {
  const tries = [
    client.create({ ...TYPES.namespace, metadata: { name: `slipway-${randomUUID()}` } }, { dryRun: true }),
    client.apply(grantObject({ namespace: 'default' }, systemNamespace), { dryRun: true }),
  ];
  const stopped = tries.map((trying) =>
    trying.then(
      () => false,
      (error: unknown) => {
        if (!hasCode(error, 403)) throw error;
        return error.message.includes('ValidatingAdmissionPolicy');
      },
    ),
  );
  return (await Promise.all(stopped)).every(Boolean);
}

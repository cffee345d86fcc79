import { randomUUID } from 'node:crypto';
import type { KubeClient } from '../kube/client.ts';
import type { Cluster } from '../kube/cluster.ts';
import { hasCode, ignoring } from '../kube/errors.ts';
import { deployerName } from '../kube/installation.ts';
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

export async function signedInAs(client: KubeClient): Promise<string> {
  const { status } = await client.request<{ status: { userInfo: { username: string } } }>({
    method: 'POST',
    path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    body: { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' },
  });
  return status.userInfo.username;
}

/** Whether the API server takes this connection for the confined credential's. A proxy may refuse it, or put its own in. */
export async function isDeployer({ client, systemNamespace }: Cluster): Promise<boolean> {
  return (await signedInAs(client).catch(ignoring(401, 403, 404))) === deployerName(systemNamespace);
}

import { randomBytes } from 'node:crypto';
import { messageOf } from '../../shared/src/model/errors.ts';
import type { KubeClient } from '../../shared/src/kube/client.ts';
import type { KubeObject } from '../../shared/src/kube/object.ts';
import { TYPES } from '../../shared/src/kube/resources.ts';

/** Asks the API server what it makes of planned objects, under strict validation, in a namespace where nothing runs. */
export async function openValidator(
  client: KubeClient,
): Promise<{ objections(objects: KubeObject[]): Promise<string[]>; close(): Promise<unknown> }> {
  const name = `validation-${randomBytes(4).toString('hex')}`;
  await client.create({
    ...TYPES.namespace,
    metadata: { name, labels: { 'pod-security.kubernetes.io/enforce': 'baseline' } },
  });
  const objection = async (planned: KubeObject): Promise<string[]> => {
    let addresses = 0;
    // A plan masks secret values, and leaves the addresses of Services open.
    const object = JSON.parse(
      JSON.stringify(planned)
        .replaceAll('"***"', '"e30="')
        .replace(/"address-of:[^"]*"/g, () => `"192.0.2.${++addresses}"`),
    ) as KubeObject;
    object.metadata.namespace &&= name;
    return client.apply(object, { dryRun: true }).then(
      () => [],
      (error: unknown) => [`${object.kind} ${object.metadata.name}: ${messageOf(error)}`],
    );
  };
  return {
    objections: async (objects) => (await Promise.all(objects.map(objection))).flat(),
    close: () => client.delete({ ...TYPES.namespace, name }),
  };
}

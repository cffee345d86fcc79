import { RESERVED, type Target } from '../kube/names.ts';
import type { KubeClient } from '../kube/client.ts';
import { ignoring } from '../kube/errors.ts';
import { type KubeObject, keyOf, type ObjectType, refOf } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { LABEL, MANAGER } from '../kube/labels.ts';
import type { Revision } from '../plan/draft.ts';

export function typesOf(objects: ObjectType[]): ObjectType[] {
  return [...new Map(objects.map(({ apiVersion, kind }) => [`${apiVersion} ${kind}`, { apiVersion, kind }])).values()];
}

/** What Slipway applied for this environment. A controller's objects often carry copies of our labels. */
export async function listOwned(
  client: KubeClient,
  { id, namespace }: Target,
  types: ObjectType[],
  metadataOnly = true,
): Promise<KubeObject[]> {
  const selection = { namespace, labelSelector: `${LABEL.environment}=${id}`, metadataOnly };
  const lists = await Promise.all(types.map((type) => client.list({ ...type, ...selection }).catch(ignoring(404))));
  return lists
    .flatMap((list) => list?.items ?? [])
    .filter(({ metadata }) =>
      metadata.managedFields?.some(({ manager, operation }) => manager === MANAGER && operation === 'Apply'),
    )
    .filter((object) => keyOf(object) !== keyOf(RESERVED.state));
}

/** Deletes what the revision lacks, except volumes, and returns the keys. */
export async function prune(client: KubeClient, owned: KubeObject[], revision: Revision): Promise<string[]> {
  const wanted = new Set(revision.objects.map(({ object }) => keyOf(object)));
  const gone = owned.filter((object) => !wanted.has(keyOf(object)) && !isType(object, TYPES.volumeClaim));
  await Promise.all(
    gone.map((object) =>
      client.delete(refOf(object), { preconditions: { uid: object.metadata.uid } }).catch(ignoring(409)),
    ),
  );
  return gone.map(keyOf);
}

import { RESERVED, type Target } from '../kube/names.ts';
import type { KubeClient } from '../kube/client.ts';
import { ignoring } from '../kube/errors.ts';
import { type KubeObject, keyOf, type ObjectType, refOf } from '../kube/object.ts';
import type { Pod } from '../kube/pods.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { ANNOTATION, LABEL, MANAGER } from '../kube/labels.ts';
import type { Revision } from '../plan/draft.ts';
import { assess } from './workload-state.ts';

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
  const lacking = owned.filter((object) => !wanted.has(keyOf(object)) && !isType(object, TYPES.volumeClaim));
  const areRecords = await Promise.all(lacking.map((object) => isRecordOfSeed(client, object)));
  const gone = lacking.filter((_, index) => !areRecords[index]);
  await Promise.all(
    gone.map((object) =>
      client.delete(refOf(object), { preconditions: { uid: object.metadata.uid } }).catch(ignoring(409)),
    ),
  );
  return gone.map(keyOf);
}

/** The rows that a job added outlive a rollback, or the job's removal, so the record of its one run must too. */
async function isRecordOfSeed(client: KubeClient, object: KubeObject): Promise<boolean> {
  if (!isType(object, TYPES.job) || object.metadata.annotations?.[ANNOTATION.runs] !== 'once') return false;
  const { name, namespace } = object.metadata;
  const [job, pods] = await Promise.all([
    client.get(refOf(object)),
    client.list<Pod>({ ...TYPES.pod, namespace, labelSelector: `${LABEL.engine}=${name}` }),
  ]);
  return job !== undefined && assess(job, pods.items).state === 'completed';
}

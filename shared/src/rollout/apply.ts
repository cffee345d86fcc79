import { SlipwayError } from '../model/errors.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasCode, ignoring } from '../kube/errors.ts';
import { type KubeObject, type ObjectRef, refOf } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import { until } from '../kube/watch.ts';
import { LABEL } from '../kube/labels.ts';
import type { Namespace } from '../state/record.ts';
import { undoHandEdits } from './hand-edits.ts';

const IMMUTABLE =
  /immutable|may not change once set|updates to statefulset spec|pod updates may not|cannot change roleRef/;

/** Makes the cluster's object equal to the planned one, and returns it as it then stands. */
export async function applyObject(client: KubeClient, planned: KubeObject, namespace: Namespace): Promise<KubeObject> {
  const object = planned.metadata.namespace ? planned : await adopt(client, planned, namespace);
  let live: KubeObject;
  try {
    live = await client.apply(object);
  } catch (error) {
    if (!hasCode(error, 422) || !IMMUTABLE.test(error.message)) throw error;
    return replaceObject(client, object);
  }
  if (live.metadata.deletionTimestamp) return recreate(client, object, live);
  return (await undoHandEdits(client, live)) ? client.apply(object) : live;
}

/** For a change that can't be made in place. The old object goes only once the new one is known to be valid. */
export async function replaceObject(client: KubeClient, object: KubeObject): Promise<KubeObject> {
  const [live] = await Promise.all([client.get(refOf(object)), validate(client, object)]);
  if (!live) return client.apply(object);
  await client.delete(refOf(object), { preconditions: { uid: live.metadata.uid } }).catch(ignoring(409));
  return recreate(client, object, live);
}

/** Deletes the workload that an engine was before it changed its kind or name, once the new one is known to be valid. */
export async function retire(client: KubeClient, former: ObjectRef, successor: KubeObject): Promise<void> {
  await validate(client, successor);
  await client.delete(former);
}

/** Validation comes before the check for a name in use, and before the quota that the old object still fills. */
async function validate(client: KubeClient, object: KubeObject): Promise<void> {
  await client.create(object, { dryRun: true }).catch((error: unknown) => {
    if (!hasCode(error, 409) && !(hasCode(error, 403) && error.message.includes('exceeded quota'))) throw error;
  });
}

async function recreate(client: KubeClient, object: KubeObject, old: KubeObject): Promise<KubeObject> {
  const { name, ...selection } = refOf(object);
  await until(client, { ...selection, fieldSelector: `metadata.name=${name}` }, (items) =>
    items.every(({ metadata }) => metadata.uid !== old.metadata.uid),
  );
  return client.apply(object);
}

/** Ties a cluster-scoped object to the Namespace, so that it goes with it, having checked that it isn't another's. */
async function adopt(
  client: KubeClient,
  object: KubeObject,
  { metadata: { name, uid } }: Namespace,
): Promise<KubeObject> {
  const live = await client.get(refOf(object));
  if (live && live.metadata.labels?.[LABEL.environment] !== object.metadata.labels?.[LABEL.environment]) {
    throw new SlipwayError(
      `The ${object.kind} ${object.metadata.name} exists and does not belong to this environment, so Slipway leaves it alone.`,
    );
  }
  return { ...object, metadata: { ...object.metadata, ownerReferences: [{ ...TYPES.namespace, name, uid: uid! }] } };
}

import type { KubeClient } from '../../kube/client.ts';
import type { PlanContext, PlannedObject } from '../../config/context.ts';
import { type AddressOptions, redirectAddresses } from './addresses.ts';
import { adaptBindings } from './bindings.ts';
import { adaptFields } from './fields.ts';
import { admitKind, isServedDefinition } from './kinds.ts';
import { mergeNamespaces } from './namespaces.ts';
import { reasonToOmit } from './omissions.ts';
import { Report } from './report.ts';
import { confineSecrets } from './secrets.ts';

export type AdaptOptions = Pick<PlanContext, 'target' | 'settings'> & Omit<AddressOptions, 'namespace'>;

/**
 * Changes objects that were written for a cluster of their own so that they can share one, in place. The notes tell
 * each change. All that can't be changed so is refused at once.
 */
export async function adaptObjects(
  given: PlannedObject[],
  options: AdaptOptions,
  client: KubeClient,
): Promise<{ objects: PlannedObject[]; notes: string[] }> {
  const { target, settings, secrets } = options;
  const report = new Report();
  const wanted: PlannedObject[] = [];
  // Where an environment may hold definitions, the one that is served may be its own.
  const holdsDefinitions = settings.clusterKinds.includes('CustomResourceDefinition');
  for (const planned of given) {
    const isServed = !holdsDefinitions && (await isServedDefinition(planned.object, client));
    const reason = isServed ? 'the cluster has this kind already' : reasonToOmit(planned.object);
    if (reason) report.note(planned.object, `is left out: ${reason}`);
    else wanted.push(planned);
  }
  redirectAddresses(wanted, { ...options, namespace: target.namespace }, report);
  wanted.push(...confineSecrets(wanted, secrets, report.note));

  const [namespaced, clusterScoped]: [PlannedObject[], PlannedObject[]] = [[], []];
  for (const planned of wanted) {
    const isNamespaced = await admitKind(planned, client, settings, report);
    (isNamespaced ? namespaced : clusterScoped).push(planned);
    if (!isNamespaced) delete planned.object.metadata.namespace;
    adaptFields(planned, report);
  }
  const objects = [...mergeNamespaces(namespaced, target.namespace, report), ...clusterScoped];
  adaptBindings(objects, target, report);
  report.throwIfRefused();
  return { objects, notes: report.notes };
}

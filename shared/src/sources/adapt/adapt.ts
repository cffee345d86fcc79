import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/object.ts';
import type { PlanContext, PlannedObject } from '../../config/context.ts';
import { routesIn } from '../routes.ts';
import { type AddressOptions, redirectAddresses } from './addresses.ts';
import { adaptBindings } from './bindings.ts';
import { narrowClusterRoles } from './cluster-roles.ts';
import { adaptFields } from './fields.ts';
import { type ExposedService, redirectHosts } from './hosts.ts';
import { admitKind, type AllowedKinds, isServedDefinition } from './kinds.ts';
import { mergeNamespaces } from './namespaces.ts';
import { dropOmittedClasses, findOmissions } from './omissions.ts';
import { type FindSwitch, Report } from './report.ts';
import { confineSecrets } from './secrets.ts';

export interface AdaptOptions extends Pick<PlanContext, 'target' | 'settings'>, Omit<AddressOptions, 'namespace'> {
  exposed: ExposedService[];
  findSwitch?: FindSwitch;
}

/**
 * Changes objects that were written for a cluster of their own so that they can share one, in place. The notes tell
 * each change. All that can't be changed so is refused at once.
 */
export async function adaptObjects(
  given: PlannedObject[],
  options: AdaptOptions,
  client: Pick<KubeClient, 'resource'>,
): Promise<{ objects: PlannedObject[]; notes: string[] }> {
  const { target, settings, secrets } = options;
  const report = new Report(options.findSwitch);
  const routes = routesIn(objectsOf(given));
  const wanted = await withoutUnneeded(given, settings, client, report);
  redirectHosts(objectsOf(wanted), routes, options, report);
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

async function withoutUnneeded(
  given: PlannedObject[],
  settings: AllowedKinds,
  client: Pick<KubeClient, 'resource'>,
  report: Report,
): Promise<PlannedObject[]> {
  const objects = objectsOf(given);
  const omitted = findOmissions(objects, settings);
  // Where an environment may hold definitions, the one that is served may be its own.
  for (const object of settings.clusterKinds.includes('CustomResourceDefinition') ? [] : objects)
    if (await isServedDefinition(object, client)) omitted.set(object, 'the cluster has this kind already');
  narrowClusterRoles(objects, omitted, settings, report.note);
  for (const [object, reason] of omitted) report.note(object, `is left out: ${reason}`);
  const wanted = given.filter(({ object }) => !omitted.has(object));
  dropOmittedClasses(objectsOf(wanted), omitted, report.note);
  return wanted;
}

function objectsOf(planned: PlannedObject[]): KubeObject[] {
  return planned.map(({ object }) => object);
}

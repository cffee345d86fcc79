import { InputError, type Problem } from '../../model/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { PlanContext, PlannedObject } from '../../config/context.ts';
import { adaptBindings } from './bindings.ts';
import { adaptFields } from './fields.ts';
import { admitKind, isServedDefinition } from './kinds.ts';
import { followServices } from './namespaces.ts';
import { reasonToOmit } from './omissions.ts';
import { confineSecrets } from './secrets.ts';
import { nameOf, type Note } from './report.ts';

const MAX_PROBLEMS = 20;

/** Makes objects that were written for a cluster of their own fit to share one. The notes tell each change. */
export async function adaptObjects(
  given: PlannedObject[],
  secrets: Set<string>,
  { target, settings }: Pick<PlanContext, 'target' | 'settings'>,
  client: KubeClient,
): Promise<{ objects: PlannedObject[]; notes: string[] }> {
  const notes: string[] = [];
  const note: Note = (object, change) => void notes.push(`${nameOf(object)} ${change}.`);
  const steps: PlannedObject[] = [];
  // Where an environment may hold definitions, the one that is served may be its own.
  const holdsDefinitions = settings.clusterKinds.includes('CustomResourceDefinition');
  for (const step of given) {
    const isServed = !holdsDefinitions && (await isServedDefinition(step.object, client));
    const reason = isServed ? 'the cluster has this kind already' : reasonToOmit(step.object);
    if (reason) note(step.object, `is left out: ${reason}`);
    else steps.push(step);
  }
  followServices(steps, target.namespace, note);
  steps.push(...confineSecrets(steps, secrets, note));

  const problems: Problem[] = [];
  const left = new Set<string>();
  for (const step of steps) {
    if (problems.length >= MAX_PROBLEMS) break;
    try {
      const { metadata } = step.object;
      const isNamespaced = await admitKind(step, client, settings);
      if (isNamespaced && metadata.namespace && metadata.namespace !== target.namespace) left.add(metadata.namespace);
      metadata.namespace = isNamespaced ? target.namespace : undefined;
      adaptFields(step, note);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(...error.problems);
    }
  }
  if (problems.length) throw new InputError(problems);
  adaptBindings(steps, target, note);
  const moves = [...left].map((namespace) => `The objects of the namespace ${namespace} move into the environment's.`);
  return { objects: steps, notes: [...moves, ...notes] };
}

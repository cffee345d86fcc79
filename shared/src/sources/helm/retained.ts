// What stays of a release although the chart no longer gives it.
import { type KubeObject, keyOf } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import type { PlannedObject } from '../../config/context.ts';
import type { Release } from '../rendering.ts';
import { textsOf } from '../texts.ts';
import { eventsOf, isTask, runningOnce, runsOnce } from './hooks.ts';

/** Helm leaves in place what a hook made, such as a Secret, and what has the policy `keep`. */
export function lastingObjects(last: PlannedObject[], next: PlannedObject[]): PlannedObject[] {
  const lasts = (object: KubeObject): boolean =>
    eventsOf(object).length > 0 || object.metadata.annotations?.['helm.sh/resource-policy']?.trim() === 'keep';
  return without(last, next)
    .filter(({ object }) => !isTask(object) && lasts(object))
    .map(({ object, origin }) => ({ object, origin }));
}

/** Whether a Job that ran on install has gone from the chart's output, perhaps only because this is an upgrade. */
export function mayHaveInstallOnlyJobs(last: Release, asUpgrade: PlannedObject[]): boolean {
  return goneJobs(last, asUpgrade).length > 0;
}

/**
 * The Jobs that the chart gives only on install, with the objects that they name. They have run, and stay so that
 * they can fill the data again after a reset.
 */
export function installOnlyObjects(
  last: Release,
  asUpgrade: PlannedObject[],
  asInstall: PlannedObject[],
): PlannedObject[] {
  const gone = new Set(goneJobs(last, asUpgrade).map(({ object }) => keyOf(object)));
  const installOnly = without(asInstall, asUpgrade);
  const jobs = installOnly.filter(({ object }) => gone.has(keyOf(object)));
  const named = new Set(jobs.flatMap(({ object }) => textsOf(object).map(({ text }) => text)));
  const needed = installOnly.filter(({ object }) => !isTask(object) && named.has(object.metadata.name));
  return [...needed, ...jobs.map((job) => ({ ...job, object: runningOnce(job.object) }))];
}

function goneJobs({ revision, objects }: Release, asUpgrade: PlannedObject[]): PlannedObject[] {
  // A hook's Pod is stored as a Job of its name.
  const tasks = new Set(asUpgrade.filter(({ object }) => isTask(object)).map(({ object }) => object.metadata.name));
  return objects.filter(
    ({ object }) =>
      isType(object, TYPES.job) && (revision === 1 || runsOnce(object)) && !tasks.has(object.metadata.name),
  );
}

function without(all: PlannedObject[], others: PlannedObject[]): PlannedObject[] {
  const keys = new Set(others.map(({ object }) => keyOf(object)));
  return all.filter(({ object }) => !keys.has(keyOf(object)));
}

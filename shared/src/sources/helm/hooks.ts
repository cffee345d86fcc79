import { ANNOTATION } from '../../kube/labels.ts';
import { type KubeObject, keyOf } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import type { PlannedObject } from '../../config/context.ts';
import { isWorkload, templateOf } from '../../kube/workloads.ts';
import { nameOf } from '../adapt/report.ts';

const HOOK = 'helm.sh/hook';
const RUN = 'slipway.dev/hook-run';

export interface HookOptions {
  /** The objects of the release's last revision. Without them, this is an install. */
  last?: PlannedObject[];
  /** Differs for each revision. A finished Job runs again only if its pod is different. */
  run: string;
}

const PHASES = ['pre', 'post'] as const;

/** Leaves out the hooks that are not due, and orders the rest around the release's workloads. */
export function orderHooks(
  objects: PlannedObject[],
  { last, run }: HookOptions,
): { objects: PlannedObject[]; notes: string[] } {
  const event = last ? 'upgrade' : 'install';
  const main = objects.filter(({ object }) => !eventsOf(object).length);
  const declared = new Set(main.map(({ object }) => keyOf(object)));
  const existing = new Set(last?.map(({ object }) => keyOf(object)));
  const phases = { pre: [] as PlannedObject[], post: [] as PlannedObject[] };
  const notes: string[] = [];

  for (const hook of objects.filter(({ object }) => eventsOf(object).length).sort(byWeight)) {
    const { object } = hook;
    const events = eventsOf(object);
    const phasesOf = (name: string): ('pre' | 'post')[] =>
      PHASES.filter((phase) => events.includes(`${phase}-${name}`));
    const exists = existing.has(keyOf(isTask(object) ? { ...object, ...TYPES.job } : object));
    // A task that ran on install stays, so that it can fill the data again after a reset.
    const isOnce = isTask(object) && !phasesOf('upgrade').length && (!last || exists);
    const due = phasesOf(isOnce ? 'install' : event);
    if (!due.length && !exists)
      notes.push(`${nameOf(object)} is left out: it is a ${events.join(', ')} hook, and this is an ${event}.`);
    if (!isTask(object)) {
      if (due[0] && !declared.has(keyOf(object))) phases[due[0]].push(hook);
      continue;
    }
    for (const [index, phase] of due.entries()) {
      const job = asJob(object, isOnce ? 'install' : run, index ? '-post' : '');
      phases[phase].push({ ...hook, object: isOnce ? runningOnce(job) : job });
    }
  }

  // Only workloads wait. Config is applied at once, so it is there for hooks and release alike.
  let earlier: string[] = [];
  for (const group of [...phases.pre.map((hook) => [hook]), main, ...phases.post.map((hook) => [hook])]) {
    const workloads = group.filter(({ object }) => isWorkload(object));
    for (const workload of workloads) workload.after = earlier;
    if (workloads.length) earlier = [...earlier, ...workloads.map(({ object }) => keyOf(object))];
  }
  return { objects: [...phases.pre, ...main, ...phases.post], notes };
}

export function eventsOf({ metadata }: KubeObject): string[] {
  return metadata.annotations?.[HOOK]?.split(',').map((event) => event.trim()) ?? [];
}

export function isTest(object: KubeObject): boolean {
  return eventsOf(object).length > 0 && eventsOf(object).every((event) => event.startsWith('test'));
}

/** Whether Helm, given this as a hook, waits for it to end. */
export function isTask(object: KubeObject): boolean {
  return isType(object, TYPES.job) || isType(object, TYPES.pod);
}

export function runsOnce({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[ANNOTATION.runs] === 'once';
}

export function runningOnce(job: KubeObject): KubeObject {
  return {
    ...job,
    metadata: { ...job.metadata, annotations: { ...job.metadata.annotations, [ANNOTATION.runs]: 'once' } },
  };
}

function byWeight({ object: a }: PlannedObject, { object: b }: PlannedObject): number {
  const weight = ({ metadata }: KubeObject): number => Number(metadata.annotations?.[`${HOOK}-weight`]) || 0;
  return weight(a) - weight(b) || (a.metadata.name < b.metadata.name ? -1 : 1);
}

/** Helm waits for a hook's Pod to end, which is what Slipway does for a Job. */
function asJob(hook: KubeObject, run: string, suffix: string): KubeObject {
  const { metadata, spec } = structuredClone(hook);
  const job = {
    ...TYPES.job,
    metadata: { ...metadata, name: suffix ? metadata.name.slice(0, 58) + suffix : metadata.name },
    spec,
  };
  if (isType(hook, TYPES.pod)) {
    const { labels, annotations } = metadata;
    job.spec = {
      backoffLimit: 0,
      template: { metadata: { labels, annotations }, spec: { restartPolicy: 'Never', ...(spec as object) } },
    };
  }
  const template = templateOf(job)!;
  template.metadata = { ...template.metadata, annotations: { ...template.metadata?.annotations, [RUN]: run } };
  return job;
}

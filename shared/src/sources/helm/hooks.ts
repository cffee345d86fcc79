import { type KubeObject, keyOf } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import type { PlannedObject } from '../../config/context.ts';
import { isWorkload, templateOf } from '../../kube/workloads.ts';

const HOOK = 'helm.sh/hook';
const RUN = 'slipway.dev/hook-run';

export interface HookOptions {
  isFirst: boolean;
  /** Differs whenever the release does. A finished job runs again only if its pod is different. */
  run: string;
  note(message: string): void;
}

/** Leaves out the hooks that don't apply to this deploy, and orders the rest around the release's workloads. */
export function orderHooks(steps: PlannedObject[], { isFirst, run, note }: HookOptions): PlannedObject[] {
  const event = isFirst ? 'install' : 'upgrade';
  const main = steps.filter(({ object }) => !eventsOf(object).length);
  const declared = new Set(main.map(({ object }) => keyOf(object)));
  const phases = { pre: [] as PlannedObject[], post: [] as PlannedObject[] };

  for (const step of steps.filter((one) => eventsOf(one.object).length).sort(byWeight)) {
    const events = eventsOf(step.object);
    const isTask = isType(step.object, TYPES.job) || isType(step.object, TYPES.pod);
    // Helm leaves in place what an install hook made, such as a Secret.
    const applies = (phase: string): boolean =>
      events.includes(`${phase}-${event}`) || (!isTask && events.includes(`${phase}-install`));
    const due = (['pre', 'post'] as const).filter(applies);
    if (!due.length)
      note(
        `${step.object.kind} ${step.object.metadata.name} is left out: it is a ${events.join(', ')} hook, and this is an ${event}.`,
      );
    if (isTask)
      for (const [index, phase] of due.entries())
        phases[phase].push({ ...step, object: asJob(step.object, run, index ? '-post' : '') });
    else if (due[0] && !declared.has(keyOf(step.object))) phases[due[0]].push(step);
  }

  // Only workloads wait. Config is applied at once, so it is there for hooks and release alike.
  let earlier: string[] = [];
  for (const group of [...phases.pre.map((step) => [step]), main, ...phases.post.map((step) => [step])]) {
    const workloads = group.filter(({ object }) => isWorkload(object));
    for (const step of workloads) step.after = earlier;
    if (workloads.length) earlier = [...earlier, ...workloads.map(({ object }) => keyOf(object))];
  }
  return [...phases.pre, ...main, ...phases.post];
}

export function eventsOf({ metadata }: KubeObject): string[] {
  return metadata.annotations?.[HOOK]?.split(',').map((event) => event.trim()) ?? [];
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

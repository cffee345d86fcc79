import type { KubeClient } from '../../../shared/src/kube/client.ts';
import { ANNOTATION } from '../../../shared/src/kube/labels.ts';
import type { Sleeper } from '../../../shared/src/model/shared-gate.ts';
import { whileLocked } from './lock.ts';
import type { Preview } from './preview.ts';
import { progressOf } from './progress.ts';
import { whenReachable } from './reachable.ts';
import { scale, suspendSchedules } from './workloads.ts';

/** In milliseconds: for the pods of the last sleep to be told to stop, for an engine that fails, and for all of it. */
const PATIENCE = { oldPods: 5_000, failure: 30_000, wake: 10 * 60_000 };
/** Some of what a wake waits for is a matter of time, and causes no event. */
const LOOK_AGAIN_MS = 500;

/** Puts on record that the preview is waking, and starts the engines that need no other. */
export async function beginWake(preview: Preview): Promise<void> {
  await whenOldPodsAreLeaving(preview);
  await whileLocked(preview, 'asleep', async (client) => {
    await preview.annotate({ [ANNOTATION.state]: 'waking', [ANNOTATION.used]: new Date().toISOString() }, client);
    await start(client, preview, startable(preview, new Set()));
  });
}

/**
 * Starts each engine once those that it needs serve, until all do. It goes by the pods, so it also finishes the wake
 * of a gate that was killed. It ends early if a deploy, a sleep or a teardown takes the preview over.
 */
export async function finishWake(preview: Preview): Promise<void> {
  const serving = new Set<string>();
  const ready = new Set<string>();
  const begunAt = Date.now();
  let wellAt = begunAt;
  while (preview.state === 'waking' && !preview.isGone) {
    const progress = progressOf(preview);
    for (const { sleeper, state } of progress) {
      if (state !== 'ready' || ready.has(sleeper.name)) continue;
      ready.add(sleeper.name);
      void whenReachable(preview.namespace, sleeper).then(() => (serving.add(sleeper.name), preview.emit('change')));
    }
    if (!progress.some(({ state }) => state === 'failed')) wellAt = Date.now();

    const isDone = progress.every(({ sleeper, state }) => state === 'ready' && serving.has(sleeper.name));
    if (isDone || Date.now() > wellAt + PATIENCE.failure || Date.now() > begunAt + PATIENCE.wake) return end(preview);
    const due = preview.pods.isLoaded ? startable(preview, serving) : [];
    if (due.length) await whileLocked(preview, 'waking', (client) => start(client, preview, due));
    else await preview.nextChange(LOOK_AGAIN_MS);
  }
}

/** Just after a sleep, pods that are about to be stopped still look ready. */
async function whenOldPodsAreLeaving(preview: Preview): Promise<void> {
  const names = new Set<string | undefined>(preview.plan.sleepers.map(({ name }) => name));
  const isSettled = ({ pods } = preview): boolean =>
    pods.isLoaded && !pods.all.some(({ workload, state }) => names.has(workload) && state === 'ready');
  const deadline = Date.now() + PATIENCE.oldPods;
  while (!isSettled() && preview.state === 'asleep' && Date.now() < deadline) await preview.nextChange(LOOK_AGAIN_MS);
}

function startable({ plan, pods, started }: Preview, serving: Set<string>): Sleeper[] {
  const leaving = new Set(pods.all.flatMap(({ state, workload }) => (state === 'leaving' ? [workload] : [])));
  return plan.sleepers.filter(
    ({ name, needs, isSingle }) =>
      !started.has(name) && needs.every((need) => serving.has(need)) && !(isSingle && leaving.has(name)),
  );
}

async function start(client: KubeClient, preview: Preview, sleepers: Sleeper[]): Promise<void> {
  await Promise.all(sleepers.map((sleeper) => scale(client, preview, sleeper, sleeper.replicas)));
  for (const { name } of sleepers) preview.started.add(name);
}

/** A wake that has failed starts the rest all the same. The preview is then degraded, and can heal like any other. */
function end(preview: Preview): Promise<void> {
  return whileLocked(preview, 'waking', async (client) => {
    const rest = preview.plan.sleepers.filter(({ name }) => !preview.started.has(name));
    await Promise.all([start(client, preview, rest), suspendSchedules(client, preview, false)]);
    await preview.annotate({ [ANNOTATION.state]: 'awake' }, client);
    console.log(`${preview.namespace} is awake.`);
  });
}

import type { KubeClient } from '../../../shared/src/kube/client.ts';
import { ANNOTATION } from '../../../shared/src/kube/labels.ts';
import { whileLocked } from './lock.ts';
import type { Preview } from './preview.ts';
import { scale, suspendSchedules } from './workloads.ts';

/** Stops a preview, unless a request or a deploy comes before the lock is won. */
export function fallAsleep(preview: Preview): Promise<void> {
  const stopIfIdle = async (client: KubeClient): Promise<void> => {
    if (!preview.use.isIdle) return;
    preview.isAboutToStop = true;
    try {
      await preview.annotate({ [ANNOTATION.state]: 'stopping' }, client);
    } finally {
      preview.isAboutToStop = false;
      preview.emit('change');
    }
    await stop(client, preview);
  };
  // Only a few previews fall asleep at once, so none may wait long for its lock.
  return whileLocked(preview, 'awake', stopIfIdle, (isAlive) => {
    if (isAlive) throw new Error('It is idle, but another run holds its lock.');
  });
}

/** For a preview that a killed gate left half stopped. */
export function finishStopping(preview: Preview): Promise<void> {
  return whileLocked(preview, 'stopping', (client) => stop(client, preview));
}

async function stop(client: KubeClient, preview: Preview): Promise<void> {
  await Promise.all([
    suspendSchedules(client, preview, true),
    ...preview.plan.sleepers.map((sleeper) => scale(client, preview, sleeper, 0)),
  ]);
  await preview.annotate({ [ANNOTATION.state]: 'asleep' }, client);
  console.log(`${preview.namespace} is asleep.`);
}

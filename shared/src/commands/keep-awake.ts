import type { KubeClient } from '../kube/client.ts';
import { ANNOTATION } from '../kube/labels.ts';
import { TYPES } from '../kube/resources.ts';
import { parseDuration } from '../model/duration.ts';
import type { Environment } from '../model/environment.ts';

const MAX_INTERVAL = 60_000;

/** `exec`, `run` and `forward` go past the shared gate, so they note their use themselves for as long as they last. */
export function keepAwake(client: KubeClient, { namespace: name, gate }: Environment): Disposable {
  if (!gate?.sleepAfter) return { [Symbol.dispose]: () => {} };
  const note = (): void => {
    const annotations = { [ANNOTATION.used]: new Date().toISOString() };
    // The next note makes up for one that fails.
    client.patch({ ...TYPES.namespace, name }, { metadata: { annotations } }).catch(() => {});
  };
  note();
  const timer = setInterval(note, Math.min(parseDuration(gate.sleepAfter, 'sleepAfter') / 2, MAX_INTERVAL)).unref();
  return { [Symbol.dispose]: () => clearInterval(timer) };
}

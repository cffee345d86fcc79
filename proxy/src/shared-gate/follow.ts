import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeClient, Selection } from '../../../shared/src/kube/client.ts';
import type { KubeObject } from '../../../shared/src/kube/object.ts';
import { watch, type WatchHandlers } from '../../../shared/src/kube/watch.ts';
import { messageOf } from '../../../shared/src/model/errors.ts';

const RETRY_MS = { first: 100, last: 5_000 };

/** A watch that never gives up: while the API server is away, the gate serves from what it last saw. */
export async function follow<T extends KubeObject>(
  client: KubeClient,
  selection: Selection,
  handlers: WatchHandlers<T>,
): Promise<void> {
  for (let pause = RETRY_MS.first; !client.signal?.aborted; pause = Math.min(2 * pause, RETRY_MS.last)) {
    await watch(client, selection, handlers).catch((error: unknown) => {
      // A new preview's namespace refuses the gate until its RoleBinding is there, which is not worth a line.
      if (pause === RETRY_MS.last) console.error(`Can't watch the ${selection.kind}s: ${messageOf(error)}`);
      return sleep(pause);
    });
  }
}

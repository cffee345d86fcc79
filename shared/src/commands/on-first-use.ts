import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Cluster } from '../kube/cluster.ts';

/**
 * A command whose code loads when it is first called, while the handshakes with the cluster are under way. Loading
 * takes about as long as they do, and a run loads no other command's code.
 */
export function onFirstUse<Args extends [Cluster, ...unknown[]], Result>(
  load: () => Promise<(...args: Args) => Result>,
): (...args: Args) => Promise<Awaited<Result>> {
  return async (...args): Promise<Awaited<Result>> => {
    args[0].client.open();
    // Loading blocks the event loop, so the first packet has to leave before it.
    await nextTurn();
    const command = await load();
    return await command(...args);
  };
}

import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Cluster } from '../kube/cluster.ts';

type Command = (cluster: Cluster, ...args: never[]) => unknown;

/**
 * A module's command, which loads when it is first called. That is while the handshakes with the cluster are under
 * way, which take about as long.
 */
export function onFirstUse<Name extends string, Module extends Record<Name, Command>>(
  load: () => Promise<Module>,
  name: Name,
): (...args: Parameters<Module[Name]>) => Promise<Awaited<ReturnType<Module[Name]>>> {
  return async (...[cluster, ...args]) => {
    cluster.client.open();
    // Loading blocks the event loop, so the first packet has to leave before it.
    await nextTurn();
    return (await load())[name](cluster, ...args) as never;
  };
}

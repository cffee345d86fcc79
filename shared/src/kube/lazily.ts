import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from './cluster.ts';
import { withMasking } from './masked-command.ts';

/** The handshakes with a cluster nearby end within this. With one further off, more code can load meanwhile. */
const NEARBY = 10;

type Load<A extends unknown[], R> = () => Promise<(...args: A) => R | Promise<R>>;

/** A function whose module is loaded on its first call, so that the commands which don't call it start sooner. */
export function lazily<A extends unknown[], R>(load: Load<A, R>): (...args: A) => Promise<R> {
  return async (...args) => (await load())(...args);
}

/** As `lazily`, for an operation on a cluster: its module loads while the handshakes are under way. */
export function onCluster<A extends [Cluster, ...unknown[]], R>(load: Load<A, R>): (...args: A) => Promise<R> {
  return withMasking(unmasked(load) as never) as (...args: A) => Promise<R>;
}

/** For the one command whose result is a secret. */
export function unmasked<A extends [Cluster, ...unknown[]], R>(load: Load<A, R>): (...args: A) => Promise<R> {
  return async (...args) => {
    const opening = args[0].client.open();
    const operation = await afterSending(load);
    await Promise.race([opening, sleep(NEARBY)]);
    return operation(...args);
  };
}

/** Loading blocks the event loop, so this first lets out what is waiting to be sent. */
export async function afterSending<T>(load: () => Promise<T>): Promise<T> {
  await nextTurn();
  return load();
}

import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeClient, Selection } from './client.ts';
import { hasCode, KubeError } from './errors.ts';
import type { KubeObject } from './object.ts';

/** The server ends each watch after this long, so one that outlives it has stalled. */
const WATCH_SECONDS = 20;
const STALL_MARGIN = 5_000;

export interface WatchHandlers<T> {
  /** The whole set: at the start, and again whenever the server has forgotten our place. */
  onList(items: T[]): void;
  onChange(item: T, deleted: boolean): void;
}

/**
 * Follows a selection until the client's signal aborts, then resolves. It resumes after a stall or a broken
 * connection and misses nothing. It rejects when the cluster refuses, or stays out of reach.
 */
export async function watch<T extends KubeObject>(
  client: KubeClient,
  selection: Selection,
  handlers: WatchHandlers<T>,
  seconds = WATCH_SECONDS,
): Promise<void> {
  let version: string | undefined;
  while (!client.signal?.aborted) {
    try {
      if (version === undefined) {
        const list = await client.list<T>(selection);
        version = list.resourceVersion;
        handlers.onList(list.items);
      }
      for await (const { type, object } of changes<T>(client, selection, version, seconds)) {
        if (type === 'ERROR') {
          version = undefined;
          break;
        }
        version = object.metadata.resourceVersion;
        if (type !== 'BOOKMARK') handlers.onChange(object, type === 'DELETED');
      }
      await sleep(50, undefined, { signal: client.signal });
    } catch (error) {
      if (client.signal?.aborted) return;
      if (!hasCode(error, 410)) throw error;
      version = undefined;
    }
  }
}

/** Ends quietly when the stream breaks or stalls. */
async function* changes<T>(
  client: KubeClient,
  selection: Selection,
  resourceVersion: string,
  seconds: number,
): AsyncGenerator<{ type: string; object: T }> {
  const { labelSelector, fieldSelector } = selection;
  const body = await client.stream({
    method: 'GET',
    path: await client.path(selection),
    query: {
      watch: true,
      resourceVersion,
      labelSelector,
      fieldSelector,
      allowWatchBookmarks: true,
      timeoutSeconds: seconds,
    },
  });
  const stall = setTimeout(() => body.destroy(new KubeError(408, {})), seconds * 1000 + STALL_MARGIN);
  // The reader passes the body's errors on, also the one that ending it early makes.
  const lines = createInterface({ input: body.on('error', () => {}) }).on('error', () => {});
  try {
    for await (const line of lines) yield JSON.parse(line);
  } catch {
    // The caller resumes from the last whole line.
  } finally {
    clearTimeout(stall);
    body.destroy();
  }
}

/** Resolves with the first truthy answer of `test`, which sees the selection's objects after every change. */
export async function until<T extends KubeObject, R>(
  client: KubeClient,
  selection: Selection,
  test: (items: T[]) => R | undefined | false,
): Promise<R> {
  const done = new AbortController();
  const items = new Map<string | undefined, T>();
  let answer: R | undefined | false;
  const look = (): void => {
    if ((answer ||= test([...items.values()]))) done.abort();
  };
  await watch<T>(client.under(done.signal), selection, {
    onList(all) {
      items.clear();
      for (const item of all) items.set(item.metadata.uid, item);
      look();
    },
    onChange(item, deleted) {
      if (deleted) items.delete(item.metadata.uid);
      else items.set(item.metadata.uid, item);
      look();
    },
  });
  if (!answer) throw client.signal?.reason;
  return answer;
}

import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { PROXY_CONTAINER } from '../chains/placement/names.ts';
import type { EnvironmentRef, LogLine } from '../model/environment.ts';
import { InputError, NotFoundError } from '../model/errors.ts';
import { type Cluster, under } from '../kube/cluster.ts';
import { hasCode } from '../kube/errors.ts';
import { TYPES } from '../kube/resources.ts';
import { watch } from '../kube/watch.ts';
import type { LogsRequest } from './requests.ts';
import { recordedFailures } from '../model/status.ts';
import { isLeaving, listPods, type Pod, statusesOf } from '../kube/pods.ts';
import { checkEngine, namespaceOf, type Opened, openEnvironment } from '../state/open.ts';
import { engineOf, type LogSource, openLog, sourcesOf } from './log-stream.ts';

const RECONNECT_AFTER = 1_000;

/** The engines' logs. With `follow` it goes on through restarts and new pods until the signal aborts. */
export async function* logs(outer: Cluster, ref: EnvironmentRef, request: LogsRequest = {}): AsyncGenerator<LogLine> {
  const done = new AbortController();
  const cluster = under(under(outer, request.signal), done.signal);
  const { engine, container, previous, tail } = request;
  try {
    const [opened, pods] = await Promise.all([
      openEnvironment(cluster, ref),
      listPods(cluster.client, namespaceOf(cluster, ref)),
    ]);
    const recorded = recordedLines(opened, pods).filter((line) => !engine || line.engine === engine);
    if (engine && !recorded.length && !pods.some((pod) => engineOf(pod) === engine))
      checkEngine(opened.environment, engine);
    const names = new Set(
      pods
        .filter((pod) => !engine || engineOf(pod) === engine)
        .flatMap(statusesOf)
        .map(({ name }) => name),
    );
    if (container && names.size && !names.has(container))
      throw new InputError(`There is no container "${container}". There are: ${[...names].join(', ')}.`);
    yield* recorded.slice(Math.max(0, recorded.length - (tail ?? Infinity)));
    if (request.follow && !previous) return yield* follow(cluster, opened, request);

    const sources = pods.flatMap((pod) => chosen(pod, request));
    const streams = await Promise.all(
      sources.map((source) => openLog(cluster.client, source, { previous, tailLines: tail })),
    );
    for (const stream of streams) yield* stream;
  } catch (error) {
    if (!request.signal?.aborted) throw error;
  } finally {
    done.abort();
  }
}

/** The last lines of a failed job whose pod is gone. Kubernetes deletes it when the job gives up, as does a rollback. */
function recordedLines({ record }: Opened, pods: Pod[]): LogLine[] {
  const failure = recordedFailures(record.lifecycle).find(
    ({ cause, engine }) => cause === 'job' && !pods.some((pod) => engineOf(pod) === engine && !isLeaving(pod)),
  );
  if (!failure) return [];
  const engine = failure.engine!;
  return failure.logs.map((text) => ({ engine, pod: engine, container: engine, at: record.updatedAt, text }));
}

function chosen(pod: Pod, { engine, container, previous }: LogsRequest): LogSource[] {
  if (engine && engineOf(pod) !== engine) return [];
  // The log of a chain's proxy is shown only when asked for.
  return sourcesOf(pod, previous).filter(({ container: { name } }) =>
    container ? name === container : name !== PROXY_CONTAINER,
  );
}

function follow(cluster: Cluster, opened: Opened, request: LogsRequest): AsyncIterable<LogLine> {
  const { client } = cluster;
  const lines = new PassThrough({ objectMode: true }).setMaxListeners(0);
  const followed = new Set<string | undefined>();
  const running = new Map<string | undefined, (string | undefined)[]>();
  const end = (error?: unknown): void => {
    const isOver = !error || client.signal?.aborted || hasCode(error, 403, 404) || error instanceof NotFoundError;
    if (isOver) lines.end();
    else lines.destroy(error as Error);
  };

  const pump = async (source: LogSource, isOld: boolean): Promise<void> => {
    // A new pod may belong to a new revision, whose secrets must be known before its lines are masked.
    if (!isOld) await openEnvironment(cluster, opened.target.name);
    let last = '';
    do {
      const since = last;
      const query = since ? { sinceTime: since } : { tailLines: isOld ? request.tail : undefined };
      const stream = await openLog(client, source, { follow: true, ...query });
      try {
        for await (const line of stream) {
          if (lines.writableEnded) return;
          if (line.at > since && !lines.write(line)) await once(lines, 'drain', { signal: client.signal });
          last = line.at;
        }
      } catch {
        // A proxy may cut a quiet stream. It is asked for again from the last line.
      }
      await sleep(RECONNECT_AFTER, undefined, { signal: client.signal });
    } while (running.get(source.pod.metadata.uid)?.includes(source.container.containerID));
  };
  const see = (pod: Pod, isOld: boolean): void => {
    running.set(
      pod.metadata.uid,
      statusesOf(pod).flatMap(({ state, containerID }) => (state?.running ? [containerID] : [])),
    );
    for (const source of chosen(pod, request).filter(({ container }) => !followed.has(container.containerID))) {
      followed.add(source.container.containerID);
      pump(source, isOld).catch(end);
    }
  };

  let isFirstList = true;
  watch<Pod>(
    client,
    { ...TYPES.pod, namespace: opened.target.namespace },
    {
      onList(pods) {
        running.clear();
        for (const pod of pods) see(pod, isFirstList);
        isFirstList = false;
      },
      onChange: (pod, deleted) => (deleted ? void running.delete(pod.metadata.uid) : see(pod, false)),
    },
  ).then(() => end(), end);
  return lines;
}

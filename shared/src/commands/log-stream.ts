import { createInterface } from 'node:readline';
import type { V1ContainerStatus } from '@kubernetes/client-node';
import type { LogLine } from '../model/environment.ts';
import type { KubeClient } from '../kube/client.ts';
import { ignoring } from '../kube/errors.ts';
import { refOf } from '../kube/object.ts';
import { LABEL } from '../kube/labels.ts';
import { type Pod, statusesOf } from '../kube/pods.ts';

export interface LogSource {
  pod: Pod;
  container: V1ContainerStatus;
}

export interface LogQuery {
  follow?: boolean;
  previous?: boolean;
  tailLines?: number;
  sinceTime?: string;
}

export function engineOf({ metadata }: Pod): string {
  return metadata.labels?.[LABEL.engine] ?? metadata.name;
}

/** The containers that have written a log, or a previous one. */
export function sourcesOf(pod: Pod, previous = false): LogSource[] {
  const hasLog = ({ state, lastState }: V1ContainerStatus): unknown =>
    lastState?.terminated ?? (!previous && (state?.running ?? state?.terminated));
  return statusesOf(pod)
    .filter(hasLog)
    .map((container) => ({ pod, container }));
}

/** Asks for a container's log now, for reading later. One that is gone by then reads as empty. */
export async function openLog(
  client: KubeClient,
  { pod, container }: LogSource,
  query: LogQuery,
): Promise<AsyncGenerator<LogLine>> {
  const path = `${await client.path(refOf(pod))}/log`;
  const body = await client
    .stream({ method: 'GET', path, query: { ...query, container: container.name, timestamps: true } })
    .catch(ignoring(400, 404));
  body?.on('error', () => {});
  const origin = { engine: engineOf(pod), pod: pod.metadata.name, container: container.name };
  return (async function* (): AsyncGenerator<LogLine> {
    if (!body) return;
    try {
      if (body.errored) throw body.errored;
      let at = '';
      for await (const line of createInterface({ input: body, crlfDelay: Infinity }).on('error', () => {})) {
        // What follows a lone carriage return comes without a time.
        const stamp = /^\d{4}-\S+(Z|[+-]\d\d:\d\d) /.exec(line)?.[0] ?? '';
        at = stamp.trimEnd() || at;
        if (at) yield { ...origin, at, text: line.slice(stamp.length) };
      }
    } finally {
      body.destroy();
    }
  })();
}

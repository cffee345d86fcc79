import pMap from 'p-map';
import { listOwned } from '../rollout/prune.ts';
import type { EnvironmentRef } from '../model/environment.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoring } from '../kube/errors.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { toYaml } from '../kube/yaml.ts';
import { listEvents } from '../kube/events.ts';
import { listPods } from '../kube/pods.ts';
import { maskObject } from './masked-object.ts';
import { namespaceOf, openEnvironment } from '../state/open.ts';
import { plainRecordOf } from '../state/record.ts';
import { openLog, sourcesOf } from './log-stream.ts';

const LOG_LINES = 10_000;
const LOGS_AT_ONCE = 32;

export interface DumpFile {
  /** Relative, with forward slashes. */
  path: string;
  content: string;
}

/** An environment's objects, events and logs as files, without secret values. */
export async function dump(cluster: Cluster, ref: EnvironmentRef): Promise<DumpFile[]> {
  const { client } = cluster;
  const name = namespaceOf(cluster, ref);
  const [{ environment, target, namespace, state }, pods, events = []] = await Promise.all([
    openEnvironment(cluster, ref),
    listPods(client, name),
    listEvents(client, name).catch(ignoring(403)),
  ]);
  const sources = [false, true].flatMap((previous) =>
    pods.flatMap((pod) => sourcesOf(pod, previous).map((source) => ({ ...source, previous }))),
  );
  const readLog = async ({ previous, ...source }: (typeof sources)[number]): Promise<DumpFile> => {
    let content = '';
    for await (const { at, text } of await openLog(client, source, { previous, tailLines: LOG_LINES }))
      content += `${at} ${text}\n`;
    return {
      path: `logs/${source.pod.metadata.name}/${source.container.name}${previous ? '.previous' : ''}.log`,
      content,
    };
  };
  const types = plainRecordOf(namespace).types.filter((type) => !isType(type, TYPES.pod));
  const [objects = [], logs] = await Promise.all([
    listOwned(client, target, types, false).catch(ignoring(403)),
    pMap(sources, readLog, { concurrency: LOGS_AT_ONCE }),
  ]);
  return [
    { path: 'environment.json', content: `${JSON.stringify({ ...environment, timeline: state.timeline }, null, 2)}\n` },
    {
      path: 'events.txt',
      content: events
        .map(({ at, type, object, reason, message }) => `${at} ${type} ${object} ${reason}: ${message}\n`)
        .join(''),
    },
    ...[...objects, ...pods].map((object) => ({
      // A role's name may hold characters that a file's may not.
      path: `objects/${object.kind}/${encodeURIComponent(object.metadata.name)}.yaml`,
      content: toYaml([maskObject(object, cluster.masker)]),
    })),
    ...logs,
  ];
}

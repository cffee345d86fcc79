import { stripVTControlCharacters } from 'node:util';
import type { ClusterEvent, Diagnosis } from '../model/environment.ts';
import type { KubeClient } from '../kube/client.ts';
import { type KubeObject, refOf } from '../kube/object.ts';
import { listEvents } from '../kube/events.ts';
import type { Symptom } from './symptoms.ts';

const LOG_LINES = 20;
const EVENTS = 8;

/** Adds the evidence to a symptom. Evidence that can't be had is left out: the cause matters more. */
export async function diagnose(client: KubeClient, workload: KubeObject, symptom: Symptom): Promise<Diagnosis> {
  const { cause, summary, advice, pod } = symptom;
  const { name, namespace } = workload.metadata;
  const patient = client.with(AbortSignal.timeout(5_000));
  const [all, logs] = await Promise.all([listEvents(patient, namespace!).catch(() => []), lastLines(patient, symptom)]);
  const claims =
    pod?.spec?.volumes?.flatMap(({ persistentVolumeClaim: claim }) =>
      claim ? [`PersistentVolumeClaim/${claim.claimName}`] : [],
    ) ?? [];
  const isRelated = ({ object, type }: ClusterEvent): boolean =>
    pod
      ? object === `Pod/${pod.metadata.name}` || claims.includes(object)
      : type === 'Warning' && [name, `${name}-`].includes(object.replace(/^\w+\//, '').replace(/(?<=-)\w+$/, ''));
  const related = all
    .filter(isRelated)
    .filter(({ type, reason }) => type === 'Warning' || !/^(Scheduled|Created|Pulled)$/.test(reason));
  const events = related
    .slice(-EVENTS)
    .map(({ reason, message, count }) => `${reason}: ${message}${count > 1 ? ` (${count} times)` : ''}`);
  return { cause, engine: name, summary, advice, events, logs };
}

async function lastLines(client: KubeClient, { pod, container }: Symptom): Promise<string[]> {
  if (!pod || !container) return [];
  const path = `${await client.path(refOf(pod))}/log`;
  const read = (previous: boolean): Promise<string> =>
    client
      .text({ method: 'GET', path, query: { container: container.name, tailLines: LOG_LINES, previous } })
      .catch(() => '');
  // The container may have been started again since, or its last run's log may be gone already.
  const texts = await Promise.all([read(false), container.restartCount ? read(true) : '']);
  const [latest = '', earlier = ''] = texts.map((text) =>
    text.startsWith('unable to retrieve container logs') ? '' : text.trimEnd(),
  );
  const text = latest || earlier;
  return text
    ? stripVTControlCharacters(text)
        .split(/\r?\n|\r/)
        .slice(-LOG_LINES)
    : [];
}

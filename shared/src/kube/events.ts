import type { CoreV1Event } from '@kubernetes/client-node';
import type { ClusterEvent } from '../model/environment.ts';
import type { KubeClient } from './client.ts';
import type { Raw } from './object.ts';
import { TYPES } from './resources.ts';
import { timeOf } from './pods.ts';

export type KubeEvent = Raw<CoreV1Event>;

export function describeEvent(event: KubeEvent): ClusterEvent {
  const at = timeOf(
    event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp,
  );
  return {
    at: new Date(at).toISOString(),
    type: event.type === 'Warning' ? 'Warning' : 'Normal',
    reason: event.reason ?? '',
    object: `${event.involvedObject.kind}/${event.involvedObject.name}`,
    message: event.message?.trim() ?? '',
    count: event.series?.count ?? event.count ?? 1,
  };
}

/** Oldest first. */
export async function listEvents(client: KubeClient, namespace: string): Promise<ClusterEvent[]> {
  const { items } = await client.list<KubeEvent>({ ...TYPES.event, namespace });
  return items.map(describeEvent).sort((a, b) => a.at.localeCompare(b.at));
}

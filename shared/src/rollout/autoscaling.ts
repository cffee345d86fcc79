import type { V1Node } from '@kubernetes/client-node';
import type { KubeClient } from '../kube/client.ts';
import { listEvents } from '../kube/events.ts';
import type { Raw } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';

/** The reasons of the events by which cluster-autoscaler and Karpenter promise a node. */
const PROMISES = ['TriggeredScaleUp', 'Nominated'];
/** The taints that Kubernetes, Karpenter, Cilium and storage drivers put on a node until it can run pods. */
const JOINING = /not-ready$|\/(uninitialized|unregistered)$/;

/**
 * Whether there is a sign of a node on its way. An event for any of the namespace's pods counts, since Karpenter drops
 * most of a burst. The nodes are read because the scheduler's message no longer names their taints.
 */
export async function isNodeComing(client: KubeClient, namespace: string): Promise<boolean> {
  const [events, nodes] = await Promise.all([
    listEvents(client, namespace).catch(() => []),
    client.list<Raw<V1Node>>(TYPES.node).catch(() => ({ items: [] })),
  ]);
  return (
    events.some(({ reason }) => PROMISES.includes(reason)) ||
    nodes.items.some(({ spec }) => spec?.taints?.some(({ key }) => JOINING.test(key)))
  );
}

import type { V1Deployment } from '@kubernetes/client-node';
import type { Cluster } from '../../kube/cluster.ts';
import { gateSelector } from '../../kube/installation.ts';
import type { Raw } from '../../kube/object.ts';
import { describePod, isLeaving, isReady, podsMatching, unschedulable } from '../../kube/pods.ts';
import { TYPES } from '../../kube/resources.ts';
import { until } from '../../kube/watch.ts';
import { SlipwayError } from '../../model/errors.ts';
import { GATE } from '../../model/shared-gate.ts';

type Deployment = Raw<V1Deployment>;

const PATIENCE = 180_000;

/** Waits until the gate that `install` has just applied is the one that serves. */
export async function whenGateServes(cluster: Cluster): Promise<void> {
  const { client, systemNamespace: namespace } = cluster;
  const patience = AbortSignal.timeout(PATIENCE);
  const selection = { ...TYPES.deployment, namespace, fieldSelector: `metadata.name=${GATE}` };
  try {
    await until<Deployment, boolean>(client.under(patience), selection, ([gate]) => gate && isRolledOut(gate));
  } catch (error) {
    if (!patience.aborted) throw error;
    throw new SlipwayError(`The gate did not start in ${PATIENCE / 1000} s. ${await whyGateIsDown(cluster)}`);
  }
}

export function readGate({ client, systemNamespace: namespace }: Cluster): Promise<Deployment | undefined> {
  return client.get<Deployment>({ ...TYPES.deployment, name: GATE, namespace });
}

export function isRolledOut({ metadata, status = {} }: Deployment): boolean {
  const { observedGeneration, replicas, updatedReplicas, readyReplicas } = status;
  return (
    observedGeneration === metadata.generation && [updatedReplicas, readyReplicas].every((n) => n && n === replicas)
  );
}

async function whyGateIsDown({ client, systemNamespace }: Cluster): Promise<string> {
  const pods = await podsMatching(client, systemNamespace, gateSelector());
  const pod = pods.find((one) => !isLeaving(one) && !isReady(one));
  const state = pod ? `Its pod: ${unschedulable(pod) ?? describePod(pod)}.` : 'It has no new pod.';
  return `${state} See \`kubectl -n ${systemNamespace} describe deployment,pods\`, and run \`slipway install\` again.`;
}

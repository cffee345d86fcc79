import type { V1ContainerStateTerminated, V1ContainerStatus, V1Pod } from '@kubernetes/client-node';
import type { KubeClient } from './client.ts';
import { ignoring } from './errors.ts';
import type { ObjectType, Raw } from './object.ts';
import { isType, TYPES } from './resources.ts';
import { LABEL } from './labels.ts';

export type Pod = Raw<V1Pod>;

/** A confined credential has no rights in a namespace that is missing, or not yet or no longer set up. */
export async function listPods(client: KubeClient, namespace: string): Promise<Pod[]> {
  return (await client.list<Pod>({ ...TYPES.pod, namespace }).catch(ignoring(403)))?.items ?? [];
}

export function labelSelectorOf(selector: Record<string, string>): string {
  return Object.entries(selector)
    .map((pair) => pair.join('='))
    .join(',');
}

/** The pods that a Service's selector matches. */
export async function podsMatching(
  client: KubeClient,
  namespace: string,
  selector: Record<string, string>,
): Promise<Pod[]> {
  return (await client.list<Pod>({ ...TYPES.pod, namespace, labelSelector: labelSelectorOf(selector) })).items;
}

/** Milliseconds since 1970, or 0 for none. Times arrive as text, whatever the client library's types say. */
export function timeOf(time: Date | string | undefined): number {
  return Date.parse(String(time)) || 0;
}

export function statusesOf({ status }: Pod): V1ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

/** When the pod became ready, or 0 while it isn't. */
export function readySince({ status }: Pod): number {
  const condition = status?.conditions?.find(({ type }) => type === 'Ready');
  return condition?.status === 'True' ? timeOf(condition.lastTransitionTime) : 0;
}

export function isReady(pod: Pod): boolean {
  return pod.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;
}

/** Whether one of its main containers runs, ready or not. */
export function isRunning({ status }: Pod): boolean {
  return status?.containerStatuses?.some(({ state }) => state?.running) ?? false;
}

export function addressesOfPod({ status }: Pod): string[] {
  return status?.podIPs?.flatMap(({ ip }) => ip ?? []) ?? [];
}

/** The type of the engine's workload that made this pod. */
export function makerOf({ metadata }: Pod): ObjectType {
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  if (!owner) return TYPES.pod;
  const isOfDeployment = isType(owner, TYPES.replicaSet) && owner.name !== metadata.labels?.[LABEL.engine];
  return isOfDeployment ? TYPES.deployment : { apiVersion: owner.apiVersion, kind: owner.kind };
}

export function isLeaving({ metadata }: Pod): boolean {
  return metadata.deletionTimestamp !== undefined;
}

/** The end of a container's latest run, if it is down now. */
export function lastExit({ state, lastState }: V1ContainerStatus): V1ContainerStateTerminated | undefined {
  return state?.terminated ?? (state?.waiting ? lastState?.terminated : undefined);
}

/** The reason that a container is kept from starting, other than the usual wait. */
export function blockage({ state }: V1ContainerStatus): string | undefined {
  const reason = state?.waiting?.reason;
  return reason === 'ContainerCreating' || reason === 'PodInitializing' ? undefined : reason;
}

/** Not ready, and not merely still starting. */
export function isStuck(pod: Pod): boolean {
  if (readySince(pod) || pod.status?.phase === 'Succeeded') return false;
  return (
    pod.status?.phase === 'Failed' ||
    statusesOf(pod).some(
      (status) => !status.ready && (status.restartCount > 0 || blockage(status) || status.state?.terminated?.exitCode),
    )
  );
}

export function unschedulable({ status }: Pod): string | undefined {
  const condition = status?.conditions?.find(({ type }) => type === 'PodScheduled');
  return condition?.status === 'False' ? (condition.message ?? condition.reason) : undefined;
}

/** What a pod that isn't ready is doing, in a few words. */
export function describePod(pod: Pod): string {
  if (unschedulable(pod))
    return `waiting for ${/PersistentVolumeClaim/.test(unschedulable(pod)!) ? 'its volume' : 'a node'}`;
  const status = statusesOf(pod).find(({ ready }) => !ready);
  if (!status) return 'starting';
  const exit = lastExit(status);
  if (exit) return exit.reason === 'OOMKilled' ? 'ran out of memory' : `exited with code ${exit.exitCode}`;
  if (blockage(status)) return /Image/.test(blockage(status)!) ? "can't pull its image" : blockage(status)!;
  if (!status.state?.running) return 'starting';
  return pod.spec?.initContainers?.some(({ name }) => name === status.name)
    ? `running ${status.name}`
    : pod.spec?.restartPolicy === 'Always'
      ? 'running, not yet ready'
      : 'running';
}

import type { V1EndpointSlice } from '@kubernetes/client-node';
import { keyOf, type Raw } from '../../kube/object.ts';
import { isLeaving, isReady, type Pod } from '../../kube/pods.ts';
import { selects, type Service } from '../../kube/services.ts';

export type EndpointSlice = Raw<V1EndpointSlice>;

/** A Service whose callers have to learn of something new. */
export interface ServiceChange {
  service: Service;
  /** The pods that it should lead to. */
  pods: Pod[];
  /** Whether it led to pods before. If so, an answer doesn't show that the change has been made. */
  isSwitch: boolean;
  /** Those that it led to before, and should no more. */
  oldPods: Pod[];
}

/** The namespace as a rollout found it. */
export interface Before {
  pods: Pod[];
  services: Service[];
  /** The keys of the objects that the rollout is known not to change. */
  unchanged: Set<string>;
}

/** Pure. What the rollout has changed about where a Service leads, if anything. */
export function changeOf(service: Service, now: Pod[], before: Before): ServiceChange | undefined {
  const pods = now.filter((pod) => selects(service, pod.metadata.labels) && isReady(pod) && !isLeaving(pod));
  if (!pods.length) return undefined;
  const definitions = [service, ...before.services.filter((old) => keyOf(old) === keyOf(service))];
  const served = before.pods.filter(
    (pod) => (isReady(pod) || isLeaving(pod)) && definitions.some((one) => selects(one, pod.metadata.labels)),
  );
  const oldPods = served.filter((pod) => !pods.some(({ metadata }) => metadata.uid === pod.metadata.uid));
  const keepsAPod = oldPods.length < served.length;
  // The rollout that took a leaving pod out has waited for it already.
  if (keepsAPod && oldPods.every(isLeaving) && before.unchanged.has(keyOf(service))) return undefined;
  return { service, pods, isSwitch: served.length > 0, oldPods };
}

export function serviceNameOf({ metadata }: EndpointSlice): string | undefined {
  return metadata.labels?.['kubernetes.io/service-name'];
}

/** Whether the Service's EndpointSlices list its pods as ready, and none of its old ones. */
export function isPublished({ service, pods, oldPods }: ServiceChange, slices: EndpointSlice[]): boolean {
  const listed = slices
    .filter((slice) => serviceNameOf(slice) === service.metadata.name)
    .flatMap(({ endpoints }) => endpoints ?? [])
    .flatMap(({ conditions, targetRef }) => (conditions?.ready === false ? [] : [targetRef?.uid]));
  const isListed = ({ metadata }: Pod): boolean => listed.includes(metadata.uid);
  return pods.every(isListed) && !oldPods.some(isListed);
}

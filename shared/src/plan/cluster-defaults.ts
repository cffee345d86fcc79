import type { V1Container, V1PersistentVolumeClaim, V1PodSpec, V1StatefulSetSpec } from '@kubernetes/client-node';
import type { Settings } from '../config/settings.ts';
import { type KubeObject, keyOf } from '../kube/object.ts';
import { amountOf } from '../kube/quantity.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { containersOf, templateOf } from '../kube/workloads.ts';
import type { Pass } from './draft.ts';

/** Gives every pod and claim what the cluster's operator and its platform ask for, Slipway's own among them. */
export const applyClusterDefaults: Pass = (draft, { settings, previous }) => {
  const earlier = [...(previous.good?.objects ?? []), ...(previous.failed?.objects ?? [])];
  const earlierByKey = new Map(earlier.map(({ object }) => [keyOf(object), object]));
  for (const { object, origin } of draft.objects) {
    setStorageClass(object, earlierByKey.get(keyOf(object)), settings);
    const { lostUser } = applyPodDefaults(object, settings);
    if (lostUser && origin)
      draft.notes.push(`${object.metadata.name} runs as the user that the cluster assigns to it.`);
  }
};

/** Changes the pod that an object is or makes, if any. A pod that is made outside a plan needs this too. */
export function applyPodDefaults(object: KubeObject, settings: Settings): { lostUser: boolean } {
  const pod = templateOf(object)?.spec;
  if (!pod) return { lostUser: false };
  addMetadata(object, settings);
  keepToNodes(pod, settings);
  if (!pod.resources) for (const container of containersOf(pod)) setResources(container, settings);
  return { lostUser: settings.assignsUsers && dropUsers(pod) };
}

/** Policy engines look at the workload as well as at its pods. A pod's own value stays, as a selector may rely on it. */
function addMetadata(workload: KubeObject, { pods }: Settings): void {
  for (const metadata of [workload.metadata, (templateOf(workload)!.metadata ??= {})]) {
    for (const field of ['labels', 'annotations'] as const) {
      if (Object.keys(pods[field]).length) metadata[field] = { ...pods[field], ...metadata[field] };
    }
  }
}

function keepToNodes(pod: V1PodSpec, { pods: { nodeSelector, tolerations } }: Settings): void {
  if (Object.keys(nodeSelector).length) pod.nodeSelector = { ...pod.nodeSelector, ...nodeSelector };
  if (tolerations.length) pod.tolerations = [...(pod.tolerations ?? []), ...structuredClone(tolerations)];
}

/**
 * The namespace's LimitRange has the same requests, but acts only on pods. GKE Autopilot and policy engines look at
 * the workload before that, and Autopilot gives a container without requests half a core and 2 GiB.
 */
function setResources(container: V1Container, settings: Settings): void {
  const resources = (container.resources ??= {});
  for (const resource of ['cpu', 'memory'] as const) {
    // Kubernetes takes a container's limit for the request that it leaves out.
    const own = resources.limits?.[resource];
    const request = ((resources.requests ??= {})[resource] ??= own ?? settings.requests[resource]);
    const limit = settings.defaultLimits[resource];
    if (limit) (resources.limits ??= {})[resource] ??= amountOf(request) > amountOf(limit) ? request : limit;
  }
}

/**
 * OpenShift gives each namespace a range of ids, refuses a pod that names another, and fills in those that are left
 * out. Returns whether the pod named a user.
 */
function dropUsers(pod: V1PodSpec): boolean {
  const contexts = [pod, ...containersOf(pod)].flatMap(({ securityContext }) => securityContext ?? []);
  const namesUser = contexts.some(({ runAsUser }) => runAsUser !== undefined);
  for (const context of contexts) {
    delete context.runAsUser;
    delete context.runAsGroup;
    if (context.runAsNonRoot === false) delete context.runAsNonRoot;
  }
  delete pod.securityContext?.fsGroup;
  return namesUser;
}

/** A claim's class can't change, so one that was planned before keeps what it had, even if that was no class. */
function setStorageClass(object: KubeObject, earlier: KubeObject | undefined, { storageClass }: Settings): void {
  const earlierClaims = earlier ? claimsIn(earlier) : [];
  for (const { metadata, spec } of claimsIn(object)) {
    const before = earlierClaims.find((claim) => claim.metadata?.name === metadata?.name);
    const name = before ? before.spec?.storageClassName : storageClass;
    if (spec && name) spec.storageClassName ??= name;
  }
}

function claimsIn(object: KubeObject): Pick<V1PersistentVolumeClaim, 'metadata' | 'spec'>[] {
  if (isType(object, TYPES.volumeClaim)) return [object as V1PersistentVolumeClaim];
  return isType(object, TYPES.statefulSet) ? ((object.spec as V1StatefulSetSpec).volumeClaimTemplates ?? []) : [];
}

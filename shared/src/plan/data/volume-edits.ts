import type { V1PersistentVolumeClaimSpec, V1StatefulSetSpec } from '@kubernetes/client-node';
import { digest } from '../../kube/names.ts';
import type { KubeObject } from '../../kube/object.ts';
import { isType, TYPES } from '../../kube/resources.ts';
import { containersOf, podSpecOf, replicasOf } from '../../kube/workloads.ts';
import { claimBehind, claimSuffixOf, claimTemplatesOf } from './mounts.ts';
import { refuseChange } from './refusal.ts';

// These change a planned workload in place.

interface Claim {
  claim: string;
  spec?: V1PersistentVolumeClaimSpec;
  /** Set if each pod has a claim of its own. */
  claimsByPod?: string[];
}

function volumeNamesOf(workload: KubeObject): string[] {
  const templates = claimTemplatesOf(workload).map(({ metadata }) => metadata?.name ?? '');
  return [...templates, ...(podSpecOf(workload)?.volumes ?? []).map(({ name }) => name)];
}

/** Gives the pods a volume on this claim, unless they have one, and returns the volume's name. */
export function addVolume(workload: KubeObject, { claim, spec, claimsByPod }: Claim, preferredName?: string): string {
  const names = volumeNamesOf(workload);
  const existing = names.find((name) => claimBehind(workload, name)?.claim === claim);
  if (existing) return existing;

  const suffix = claimSuffixOf(workload);
  const template = claim.slice(0, -suffix.length);
  if (claimsByPod && isType(workload, TYPES.statefulSet) && claim.endsWith(suffix) && !names.includes(template)) {
    const templates = [...claimTemplatesOf(workload), { metadata: { name: template }, spec }];
    (workload.spec as V1StatefulSetSpec).volumeClaimTemplates = templates;
    return template;
  }
  const engine = workload.metadata.name;
  if (claimsByPod && replicasOf(workload) > 1) {
    refuseChange(
      `Each pod of ${engine} needs a volume that is named after it, and the data is on ${claim}`,
      `Run one replica of ${engine}, or give it back its former name and kind`,
    );
  }
  const name = preferredName ?? `kept-${digest(claim, 8)}`;
  (podSpecOf(workload)!.volumes ??= []).push({ name, persistentVolumeClaim: { claimName: claim } });
  return name;
}

function removeVolume(workload: KubeObject, volume: string): void {
  const pod = podSpecOf(workload)!;
  pod.volumes &&= pod.volumes.filter(({ name }) => name !== volume);
  const spec = workload.spec as V1StatefulSetSpec;
  spec.volumeClaimTemplates &&= spec.volumeClaimTemplates.filter(({ metadata }) => metadata?.name !== volume);
}

export function removeVolumeIfUnused(workload: KubeObject, volume: string): void {
  const mounts = containersOf(podSpecOf(workload)!).flatMap(({ volumeMounts = [] }) => volumeMounts);
  if (!mounts.some(({ name }) => name === volume)) removeVolume(workload, volume);
}

/** Puts other claims behind the workload's volumes. `claims` maps the name that it declares to the one to use. */
export function replaceClaims(workload: KubeObject, claims: Map<string, string>): void {
  const mounts = containersOf(podSpecOf(workload)!).flatMap(({ volumeMounts = [] }) => volumeMounts);
  const replacements = volumeNamesOf(workload).flatMap((volume) => {
    const declared = claimBehind(workload, volume);
    const claim = declared && claims.get(declared.claim);
    return claim ? [{ volume, to: { ...declared, claim }, mounts: mounts.filter(({ name }) => name === volume) }] : [];
  });
  // All go before any comes back, as one volume may take the name that another gives up.
  for (const { volume } of replacements) removeVolume(workload, volume);
  for (const { volume, to, mounts: own } of replacements) {
    const name = addVolume(workload, to, volumeNamesOf(workload).includes(volume) ? undefined : volume);
    for (const mount of own) mount.name = name;
  }
}

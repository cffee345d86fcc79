import type { V1PodSpec } from '@kubernetes/client-node';
import { type KubeObject, keyOf } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { ANNOTATION, LABEL, MANAGER } from '../kube/labels.ts';
import { sign } from '../config/sign.ts';
import type { PlanContext } from '../config/context.ts';
import { containersOf, isScalable, type PodTemplate, templateHashOf, templateOf } from '../kube/workloads.ts';
import type { Spec } from '../config/spec.ts';
import { datastoreOf } from '../images/datastores.ts';
import type { Pass } from './draft.ts';

export const stampWorkloads: Pass = (draft, input) => {
  const byKey = new Map(draft.objects.map(({ object }) => [keyOf(object), object]));
  for (const { object, after = [] } of draft.objects) {
    const template = templateOf(object);
    const needed = after.map((key) => byKey.get(key)!);
    if (template) stamp(object, template, byKey, restartsWith(object, needed, input.spec), input);
  }
};

/**
 * The name of an `anyPort` engine leads to its pods' own addresses, which a client such as nginx looks up only once.
 * So a service that needs such an engine restarts with it.
 */
function restartsWith(workload: KubeObject, needed: KubeObject[], { engines }: Spec): KubeObject[] {
  const engine = engines[workload.metadata.name];
  if (engine?.kind !== 'service' || datastoreOf(engine.image)) return [];
  return needed.filter((other) => isScalable(other) && engines[other.metadata.name]?.anyPort);
}

/**
 * Marks a workload's pods with their engine and with a hash of the template and the config that it reads.
 * The hash rolls the pods when a Secret or ConfigMap changes, and tells this revision's pods from older ones.
 * The pods also roll with those of the workloads in `follows`.
 */
function stamp(
  workload: KubeObject,
  template: PodTemplate,
  byKey: Map<string, KubeObject>,
  follows: KubeObject[],
  { settings }: PlanContext,
): void {
  const spec = workload.spec as { replicas?: number; suspend?: boolean; ttlSecondsAfterFinished?: number };
  // Owning these fields is what lets an apply undo `sleep`.
  if (isScalable(workload)) spec.replicas ??= 1;
  if (isType(workload, TYPES.cronJob)) spec.suspend ??= false;
  // A finished Job that vanished would run again on every deploy.
  if (isType(workload, TYPES.job)) delete spec.ttlSecondsAfterFinished;

  const metadata = (template.metadata ??= {});
  // A chart's own managed-by may be part of its selector.
  metadata.labels = { [LABEL.managedBy]: MANAGER, ...metadata.labels, [LABEL.engine]: workload.metadata.name };
  const config = configKeys(template.spec).map((key) => {
    const { data, binaryData, stringData } = byKey.get(key) ?? ({} as KubeObject);
    return [data, binaryData, stringData];
  });
  const hash = sign(
    settings,
    'template',
    JSON.stringify([metadata.labels, metadata.annotations, template.spec, config, follows.map(templateHashOf)]),
    16,
  );
  metadata.annotations = { ...metadata.annotations, [ANNOTATION.template]: hash };
}

/** The keys of the ConfigMaps and Secrets that a pod reads. */
export function configKeys(pod: V1PodSpec): string[] {
  const containers = containersOf(pod);
  const values = containers.flatMap(({ env }) => env ?? []).map(({ valueFrom }) => valueFrom);
  const wholes = containers.flatMap(({ envFrom }) => envFrom ?? []);
  const volumes = pod.volumes ?? [];
  const projected = volumes.flatMap((volume) => volume.projected?.sources ?? []);
  const configMaps = [
    ...values.map((v) => v?.configMapKeyRef),
    ...wholes.map((w) => w.configMapRef),
    ...[...volumes, ...projected].map((v) => v.configMap),
  ];
  const secrets = [
    ...values.map((v) => v?.secretKeyRef),
    ...wholes.map((w) => w.secretRef),
    ...projected.map((p) => p.secret),
    ...volumes.map((v) => ({ name: v.secret?.secretName })),
  ];
  const keys = (
    type: typeof TYPES.secret | typeof TYPES.configMap,
    refs: ({ name?: string } | undefined)[],
  ): string[] => refs.flatMap((ref) => (ref?.name ? [keyOf({ ...type, name: ref.name })] : []));
  return [...new Set([...keys(TYPES.configMap, configMaps), ...keys(TYPES.secret, secrets)])];
}

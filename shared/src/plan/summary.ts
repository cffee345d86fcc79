import type { V1PersistentVolumeClaim, V1Service, V1StatefulSet } from '@kubernetes/client-node';
import type { EngineSummary } from '../model/environment.ts';
import { type KubeObject, keyOf, type Raw } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { LABEL } from '../kube/labels.ts';
import type { Settings } from '../config/settings.ts';
import type { PlannedObject } from '../config/context.ts';
import { amountOf, type Amounts, requestsOf } from '../kube/quantity.ts';
import { engineKindOf, isWorkload, podSpecOf, replicasOf, templateOf } from '../kube/workloads.ts';

export function summariseEngines(planned: PlannedObject[]): EngineSummary[] {
  const workloads = planned.filter(({ object }) => isWorkload(object) && !object.metadata.labels?.[LABEL.proxy]);
  const nameByKey = new Map(workloads.map(({ object }) => [keyOf(object), object.metadata.name]));
  const services = planned.flatMap(({ object }) =>
    isType(object, TYPES.service)
      ? [{ name: object.metadata.name, selector: Object.entries((object as Raw<V1Service>).spec?.selector ?? {}) }]
      : [],
  );
  return workloads.map(({ object, after = [] }) => {
    const labels = templateOf(object)?.metadata?.labels ?? {};
    return {
      name: object.metadata.name,
      kind: engineKindOf(object)!,
      image: podSpecOf(object)?.containers?.[0]?.image ?? '',
      needs: after.flatMap((key) => nameByKey.get(key) ?? []),
      services: services
        .filter(({ selector }) => selector.length && selector.every(([key, value]) => labels[key] === value))
        .map(({ name }) => name),
    };
  });
}

/** What stays reserved once the jobs have finished. */
export function totalRequests(objects: KubeObject[], { requests: defaults }: Settings): Amounts & { pods: number } {
  const total = { cpu: 0, memory: 0, pods: 0 };
  for (const object of objects) {
    const pod = podSpecOf(object);
    if (!pod || !isWorkload(object) || engineKindOf(object) === 'job') continue;
    const { cpu, memory } = requestsOf(pod, defaults);
    const replicas = replicasOf(object);
    total.cpu += cpu * replicas;
    total.memory += memory * replicas;
    total.pods += replicas;
  }
  return { ...total, cpu: Math.round(total.cpu * 1000) / 1000 };
}

/** The bytes that the claims ask for. A new quota takes a moment to bite, so the cluster alone would let them through. */
export function totalStorage(objects: KubeObject[]): number {
  const claims = objects.flatMap((object): [string, V1PersistentVolumeClaim['spec']][] => {
    const { name } = object.metadata;
    if (isType(object, TYPES.volumeClaim)) return [[name, (object as Raw<V1PersistentVolumeClaim>).spec]];
    const templates = isType(object, TYPES.statefulSet)
      ? (object as Raw<V1StatefulSet>).spec?.volumeClaimTemplates
      : [];
    return (templates ?? []).flatMap(({ metadata, spec }) =>
      Array.from({ length: replicasOf(object) }, (_, index): [string, typeof spec] => [
        `${metadata?.name}-${name}-${index}`,
        spec,
      ]),
    );
  });
  return [...new Map(claims).values()].reduce(
    (total, spec) => total + amountOf(spec?.resources?.requests?.storage ?? 0),
    0,
  );
}

import type { V1Container, V1PodSpec } from '@kubernetes/client-node';
import type { EngineKind } from '../model/environment.ts';
import type { KubeObject, ObjectType } from './object.ts';
import { isType, TYPES } from './resources.ts';
import { ANNOTATION } from './labels.ts';

/** In a host alias, stands for the address of the Service named after it, which is known only once that is applied. */
export const ADDRESS_OF = 'address-of:';

export interface PodTemplate {
  metadata?: { labels?: Record<string, string>; annotations?: Record<string, string> };
  spec: V1PodSpec;
}

interface WorkloadSpec {
  replicas?: number;
  template?: PodTemplate;
  jobTemplate?: { spec?: { template?: PodTemplate } };
}

const KINDS: [ObjectType, EngineKind][] = [
  [TYPES.deployment, 'service'],
  [TYPES.daemonSet, 'service'],
  [TYPES.replicaSet, 'service'],
  [TYPES.statefulSet, 'stateful'],
  [TYPES.job, 'job'],
  [TYPES.pod, 'pod'],
];

/** The kind of engine that an object is, if a rollout waits for it. */
export function engineKindOf(object: ObjectType): EngineKind | undefined {
  return KINDS.find(([type]) => isType(object, type))?.[1];
}

export function isWorkload(object: ObjectType): boolean {
  return engineKindOf(object) !== undefined;
}

/** The pod that an object makes or is, as a part of that object. A CronJob has one too. */
export function templateOf(object: KubeObject): PodTemplate | undefined {
  const spec = object.spec as WorkloadSpec | undefined;
  let template: PodTemplate | undefined;
  if (isType(object, TYPES.pod)) template = object as unknown as PodTemplate;
  else if (isType(object, TYPES.cronJob)) template = spec?.jobTemplate?.spec?.template;
  else if (isWorkload(object)) template = spec?.template;
  return template?.spec ? template : undefined;
}

export function templateHashOf(object: KubeObject): string | undefined {
  return templateOf(object)?.metadata?.annotations?.[ANNOTATION.template];
}

export function podSpecOf(object: KubeObject): V1PodSpec | undefined {
  return templateOf(object)?.spec;
}

export function containersOf(pod: V1PodSpec): V1Container[] {
  return [...(pod.containers ?? []), ...(pod.initContainers ?? [])];
}

export function isScalable(object: ObjectType): boolean {
  return [TYPES.deployment, TYPES.statefulSet, TYPES.replicaSet].some((type) => isType(object, type));
}

export function replicasOf(object: KubeObject): number {
  return (object.spec as WorkloadSpec | undefined)?.replicas ?? 1;
}

/** Escapes the $(NAME) and $$ that the kubelet would expand in a command, an argument or a variable. */
export function literal(text: string): string {
  return text.replace(/\$(?=[$(])/g, '$$$$');
}

import type { V1Service } from '@kubernetes/client-node';
import type { KubeObject, Raw } from './object.ts';
import { isType, TYPES } from './resources.ts';

export type Service = Raw<V1Service>;

export function isService(object: KubeObject): object is KubeObject & Service {
  return isType(object, TYPES.service);
}

/** Whether the Service leads to pods with these labels. One without a selector leads to none. */
export function selects({ spec }: Service, labels: Record<string, string> = {}): boolean {
  const selector = Object.entries(spec?.selector ?? {});
  return (
    spec?.type !== 'ExternalName' && selector.length > 0 && selector.every(([key, value]) => labels[key] === value)
  );
}

/** The name of a headless Service resolves to its pods' own addresses. Any other has one that kube-proxy forwards. */
export function isHeadless({ spec }: Service): boolean {
  return spec?.clusterIP === 'None';
}

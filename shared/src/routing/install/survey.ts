import type { V1APIGroup, V1IngressClass, V1Pod, V1Service } from '@kubernetes/client-node';
import type { KubeClient } from '../../kube/client.ts';
import { ignoring } from '../../kube/errors.ts';
import type { KubeObject, Raw } from '../../kube/object.ts';
import { TYPES } from '../../kube/resources.ts';
import { LABEL, MANAGER } from '../../kube/labels.ts';
import { labelSelectorOf } from '../../kube/pods.ts';
import { CUSTOM_KINDS } from '../kinds.ts';

export interface Listener {
  name: string;
  port: number;
  protocol: string;
  hostname?: string;
  allowedRoutes?: { namespaces?: { from?: string } };
}

export type Gateway = KubeObject & { spec: { gatewayClassName: string; listeners: Listener[] } };
export type GatewayClass = KubeObject & { spec: { controllerName: string } };

/** What the cluster has for routing. */
export interface Survey {
  served: Record<string, string>;
  ingressClasses: Raw<V1IngressClass>[];
  gatewayClasses: GatewayClass[];
  gateways: Gateway[];
  services: Raw<V1Service>[];
}

export async function surveyCluster(client: KubeClient): Promise<Survey> {
  const all = async <T>(kind: string, apiVersion: string | undefined): Promise<T[]> =>
    apiVersion ? (await client.list<T>({ apiVersion, kind })).items : [];
  const [served, ingressClasses, services] = await Promise.all([
    servedKinds(client),
    client.list<Raw<V1IngressClass>>(TYPES.ingressClass),
    client.list<Raw<V1Service>>({ ...TYPES.service, labelSelector: `${LABEL.managedBy}!=${MANAGER}` }),
  ]);
  const [gatewayClasses, gateways] = await Promise.all([
    all<GatewayClass>('GatewayClass', served.Gateway),
    all<Gateway>('Gateway', served.Gateway),
  ]);
  return { served, ingressClasses: ingressClasses.items, gatewayClasses, gateways, services: services.items };
}

/** The most mature version of each custom kind. A group's kinds mature one by one. */
export async function servedKinds(client: KubeClient): Promise<Record<string, string>> {
  const found = Object.entries(CUSTOM_KINDS).map(async ([kind, { group }]): Promise<[string, string][]> => {
    const served = await client.request<V1APIGroup>({ method: 'GET', path: `/apis/${group}` }).catch(ignoring(404));
    for (const { groupVersion } of served?.versions ?? []) {
      if (await client.resource({ apiVersion: groupVersion, kind })) return [[kind, groupVersion]];
    }
    return [];
  });
  return Object.fromEntries((await Promise.all(found)).flat());
}

/** The Service in front of a controller's pods, known by the names that its chart gives. */
export function serviceOf({ services }: Survey, product: string, namespace?: string): Raw<V1Service> | undefined {
  const rank = ({ spec }: Raw<V1Service>): number => ['NodePort', 'LoadBalancer'].indexOf(spec?.type ?? '');
  return services
    .filter(({ metadata }) => (namespace ?? metadata.namespace) === metadata.namespace)
    .filter(({ metadata, spec }) => {
      const names = [metadata.name, metadata.labels?.['app.kubernetes.io/name']];
      return (
        names.some((name) => name?.includes(product)) && spec?.selector && spec.ports?.some(({ port }) => port === 80)
      );
    })
    .sort((a, b) => rank(b) - rank(a))[0];
}

export async function podsOf(
  client: KubeClient,
  namespace: string,
  selector: Record<string, string>,
): Promise<Raw<V1Pod>[]> {
  return (await client.list<Raw<V1Pod>>({ ...TYPES.pod, namespace, labelSelector: labelSelectorOf(selector) })).items;
}

export function argumentsOf([pod]: Raw<V1Pod>[]): string[] {
  return pod?.spec?.containers.flatMap(({ command = [], args = [] }) => [...command, ...args]) ?? [];
}

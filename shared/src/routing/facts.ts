import type { V1Service } from '@kubernetes/client-node';
import type { KubeObject, Raw } from '../kube/object.ts';
import type { Pod } from '../kube/pods.ts';

/** What `install` reads of a cluster in order to choose a router. */
export interface RoutingFacts {
  /** API versions by kind, of the routers' custom kinds. */
  served: Record<string, string>;
  /** All but Slipway's own. */
  services: Raw<V1Service>[];
  /** By kind, what the routers asked for in `looksAt`. */
  objects: Record<string, KubeObject[] | undefined>;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
}

/** The Service in front of a controller's pods, known by the names that its chart gives. */
export function findControllerService(
  { services }: RoutingFacts,
  product: string,
  namespace?: string,
): Raw<V1Service> | undefined {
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

/** The command line of a controller, whose pods are all alike. */
export function argumentsOf([pod]: Pod[]): string[] {
  return pod?.spec?.containers.flatMap(({ command = [], args = [] }) => [...command, ...args]) ?? [];
}

/** The value of `--name=value`. `name` is in lower case, and matches in any. */
export function argumentValue(args: string[], name: string): string | undefined {
  return args.findLast((arg) => arg.toLowerCase().startsWith(`--${name}=`))?.split('=')[1];
}

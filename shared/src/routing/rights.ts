import type { V1PolicyRule } from '@kubernetes/client-node';
import type { Settings } from '../config/settings.ts';
import { CUSTOM_KINDS } from './kinds.ts';
import { hasHostCertificates } from '../config/exposure-settings.ts';

export interface ExposureRights {
  /** In each environment's namespace. */
  environment: V1PolicyRule[];
  /** In the router's namespace, where the installation has a port pool. */
  l4?: { namespace: string; rules: V1PolicyRule[] };
  cluster: V1PolicyRule[];
}

const WRITE = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection'];

/** What `up`, `down`, `gc`, `forward` and `token` need for endpoints, beyond the rights to run engines. */
export function exposureRights({ exposure }: Pick<Settings, 'exposure'>): ExposureRights {
  const { served, l4, router, routerService } = exposure;
  const ownsGateways = router.kind === 'gateway' && hasHostCertificates(exposure);
  const custom = Object.entries(CUSTOM_KINDS)
    .filter(([kind]) => served[kind])
    .map(([kind, { group, plural }]) =>
      // One that was made under earlier settings must still be pruned.
      rule(group, [plural], kind === 'Gateway' && !ownsGateways ? ['get', 'list', 'delete'] : WRITE),
    );
  return {
    environment: [
      rule('networking.k8s.io', ['ingresses', 'networkpolicies'], WRITE),
      ...custom,
      rule('', ['pods/portforward'], ['get', 'create']),
    ],
    l4: l4 && {
      namespace: l4.namespace,
      rules: [
        // Creation by server-side apply is authorised by name, unlike a POST.
        rule('', ['services'], ['get', 'create', 'update', 'patch', 'delete'], [l4.service]),
        ...(l4.driver === 'ingress-nginx'
          ? [rule('', ['configmaps'], ['get', 'create', 'update', 'patch'], Object.values(l4.configMaps))]
          : []),
      ],
    },
    cluster: [
      rule('', ['namespaces'], ['get', 'list']),
      ...(router.kind === 'gateway' ? [rule(CUSTOM_KINDS.Gateway.group, ['gateways'], ['get'], [router.name])] : []),
      ...(routerService ? [rule('', ['services'], ['get'], [routerService.name])] : []),
    ],
  };
}

function rule(group: string, resources: string[], verbs: string[], resourceNames?: string[]): V1PolicyRule {
  return { apiGroups: [group], resources, verbs, ...(resourceNames && { resourceNames }) };
}

import type { V1PolicyRule } from '@kubernetes/client-node';
import type { ExposureSettings, L4Settings } from '../config/exposure-settings.ts';
import { callerSetsOnly, isOneOf, literal, resourcesOf, type Validation } from '../kube/admission.ts';
import { rule, WRITE } from '../kube/rbac.ts';
import { ISSUER_ANNOTATION } from './certificates.ts';
import { routingKinds } from './kinds.ts';
import { HOLDER_PREFIX, IDLE_PORT, sharedServiceAnnotations } from './ports/shared-service.ts';
import type { RoutingPolicy } from './router.ts';
import { portDriverOf, routerOf, ROUTERS } from './routers/index.ts';
import { isInPool } from './validations.ts';

// What the confined credential may do about routing: the rights that it gets, and the policies that narrow them.

export interface RoutingRights {
  /** In each environment's namespace. */
  environment: V1PolicyRule[];
  /** In the router's namespace, where the installation has a port pool. */
  l4?: { namespace: string; rules: V1PolicyRule[] };
  cluster: V1PolicyRule[];
}

/** What `up`, `down`, `gc`, `forward` and `token` need for endpoints, beyond the rights to run engines. */
export function routingRights(exposure: ExposureSettings): RoutingRights {
  const { l4, routerService } = exposure;
  return {
    environment: [
      rule('networking.k8s.io', ['networkpolicies'], WRITE),
      rule('', ['pods/portforward'], ['get', 'create']),
      ...routingKinds(exposure).map(({ group, plural, isUsed }) =>
        rule(group, [plural], (isUsed?.(exposure) ?? true) ? WRITE : ['get', 'list', 'delete']),
      ),
    ],
    l4: l4 && {
      namespace: l4.namespace,
      rules: [
        // Creation by server-side apply is authorised by name, unlike a POST.
        rule('', ['services'], ['get', 'create', 'update', 'patch', 'delete'], [l4.service]),
        ...(portDriverOf(l4).rights?.(l4) ?? []),
      ],
    },
    cluster: [
      ...(routerOf(exposure).clusterRights?.(exposure) ?? []),
      ...(routerService ? [rule('', ['services'], ['get'], [routerService.name])] : []),
    ],
  };
}

/** The router is shared with the rest of the cluster, so the right to write a route must not be the right to any host or port. */
export function routingPolicies(exposure: ExposureSettings): RoutingPolicy[] {
  const { l4 } = exposure;
  const noDnsRecord = {
    expression: callerSetsOnly('annotations', ["!key.startsWith('external-dns.')"]),
    message: "A preview's Service may not ask for a DNS record.",
  };
  return [
    ...policiesOfKinds(exposure),
    { name: 'dns-names', resources: resourcesOf('', 'services'), validations: [noDnsRecord] },
    ...(l4 ? [sharedServicePolicy(exposure, l4), ...(portDriverOf(l4).policies?.(l4) ?? [])] : []),
  ];
}

/** Several kinds may share one policy. */
function policiesOfKinds(exposure: ExposureSettings): RoutingPolicy[] {
  const kinds = routingKinds(exposure);
  return [...new Set(kinds.flatMap(({ policy }) => policy ?? []))].map((policy) => ({
    name: policy.name,
    resources: kinds
      .filter((kind) => kind.policy === policy)
      .flatMap(({ group, plural }) => resourcesOf(group, plural)),
    validations: [...policy.validations(exposure), knownAnnotationsOnly(exposure)],
  }));
}

/** An annotation that steers a controller, external-dns or cert-manager can add hosts, or raw configuration. */
function knownAnnotationsOnly(exposure: ExposureSettings): Validation {
  const { annotations, grpcAnnotations, tls } = exposure;
  const patterns = ROUTERS.flatMap(({ annotationKeys }) => annotationKeys ?? []);
  const steering = new Set([...patterns.map((one) => one.steering), 'external-dns', 'cert-manager']);
  const written = new Set([...patterns.flatMap((one) => one.written ?? []), 'external-dns[.a-z]*/(controller|ttl)']);
  const issuer: Record<string, string> = tls.mode === 'cert-manager' ? { [ISSUER_ANNOTATION]: tls.issuer } : {};
  return {
    expression: callerSetsOnly('annotations', [
      `!key.matches(${literal([...steering].join('|'))})`,
      `key.matches(${literal(`^(${[...written].join('|')})$`)})`,
      ...isOneOf(annotations, grpcAnnotations, issuer, routerOf(exposure).fixedAnnotations?.(exposure) ?? {}),
    ]),
    message: "A preview's route may only have the controller's annotations that Slipway writes.",
  };
}

function sharedServicePolicy(exposure: ExposureSettings, l4: L4Settings): RoutingPolicy {
  const isOurs = `${isInPool('port.port', l4)} && port.targetPort == port.port`;
  const isIdle = `port.targetPort == ${literal(IDLE_PORT.targetPort)}`;
  const wasThere =
    'oldObject != null && oldObject.spec.ports.exists(old, old.port == port.port && old.targetPort == port.targetPort && old.protocol == port.protocol)';
  const validations = [
    {
      expression: `object.spec.type == 'LoadBalancer' && object.spec.selector == ${literal(l4.selector)} && !has(object.spec.externalIPs)`,
      message: "The shared Service must be a load balancer for the router's pods.",
    },
    {
      expression: `object.spec.ports.all(port, (${isOurs}) || ${isIdle} || (${wasThere}))`,
      message: `The shared Service may only gain ports of the pool ${l4.from}-${l4.to}.`,
    },
    {
      expression: callerSetsOnly('annotations', [
        `key.startsWith(${literal(HOLDER_PREFIX)})`,
        ...isOneOf(sharedServiceAnnotations(exposure)),
      ]),
      message: "The shared Service may only gain the installation's annotations.",
    },
  ];
  return { name: 'shared-service', namespace: l4.namespace, resources: resourcesOf('', 'services'), validations };
}

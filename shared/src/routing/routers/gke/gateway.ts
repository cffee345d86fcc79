import type { KubeObject } from '../../../kube/object.ts';
import type { Router, RoutingKind } from '../../router.ts';
import { gatewayRouter } from '../gateway/index.ts';

const HEALTH_CHECK_POLICY: RoutingKind = {
  kind: 'HealthCheckPolicy',
  group: 'networking.gke.io',
  plural: 'healthcheckpolicies',
  policy: {
    name: 'health-checks',
    validations: () => [
      {
        expression: "object.spec.targetRef.kind == 'Service' && !('namespace' in object.spec.targetRef)",
        message: "A preview's HealthCheckPolicy may only be for its own Services.",
      },
    ],
  },
};

const standard = gatewayRouter(
  { dialect: 'gke', matches: (name) => name === 'networking.gke.io/gateway' },
  // The controller does not read GRPCRoutes, even where their definition is installed.
  { takesGrpcRoute: () => false },
);

export const gkeGateway: Router = {
  ...standard,
  // A guess at the time that a change takes to reach the load balancer.
  delay: () => 15_000,
  reachesOnlyOwnPods: true,
  routes(hosts, context) {
    const apiVersion = context.exposure.served[HEALTH_CHECK_POLICY.kind];
    const services = new Set(hosts.flatMap(({ routes }) => routes.map(({ service }) => service)));
    const policies = apiVersion ? [...services].map((service) => tcpHealthCheck(apiVersion, service)) : [];
    return [...policies, ...standard.routes(hosts, context)];
  },
  writes: [...standard.writes, HEALTH_CHECK_POLICY],
};

/** Only ready pods are backends, so an open port is all that is left to check. */
function tcpHealthCheck(apiVersion: string, service: string): KubeObject {
  return {
    apiVersion,
    kind: HEALTH_CHECK_POLICY.kind,
    metadata: { name: `slipway-${service}` },
    spec: {
      targetRef: { group: '', kind: 'Service', name: service },
      default: {
        checkIntervalSec: 5,
        healthyThreshold: 1,
        config: { type: 'TCP', tcpHealthCheck: { portSpecification: 'USE_SERVING_PORT' } },
      },
    },
  };
}

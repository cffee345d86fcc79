import { type ExposureSettings, hasHostCertificates } from '../../../config/exposure-settings.ts';
import { literal, type Validation } from '../../../kube/admission.ts';
import type { ObjectType } from '../../../kube/object.ts';
import type { RoutingKind } from '../../router.ts';
import { isOwnHost, isPlainPath, ownHostsOnly } from '../../validations.ts';

export const GATEWAY_API = 'gateway.networking.k8s.io';

/** What `install` stores as the router. */
export type GatewaySettings = {
  kind: 'gateway';
  dialect: string;
  className: string;
  namespace: string;
  name: string;
  /** Whether `install` made the Gateway. */
  own: boolean;
  /** Its listeners. */
  http?: { name: string; port: number };
  https?: { name: string; port: number };
};

export function gatewaySettingsOf({ router }: ExposureSettings): GatewaySettings {
  return router as GatewaySettings;
}

export function typeOf(kind: string, { served }: ExposureSettings): ObjectType {
  return { apiVersion: served[kind]!, kind };
}

const routePolicy = { name: 'routes', validations: routeValidations };

export const GATEWAY_KINDS: RoutingKind[] = [
  { kind: 'HTTPRoute', group: GATEWAY_API, plural: 'httproutes', isRoute: true, policy: routePolicy },
  { kind: 'GRPCRoute', group: GATEWAY_API, plural: 'grpcroutes', isRoute: true, policy: routePolicy },
  {
    kind: 'Gateway',
    group: GATEWAY_API,
    plural: 'gateways',
    isUsed: (exposure) => exposure.router.kind === 'gateway' && hasHostCertificates(exposure),
    policy: { name: 'gateways', validations: gatewayValidations },
  },
];

function routeValidations(exposure: ExposureSettings): Validation[] {
  const each = (field: string, test: string): string =>
    `!has(object.spec.rules) || object.spec.rules.all(rule, !has(rule.${field}) || rule.${field}.all(one, ${test}))`;
  const isName = (field: string): string =>
    `(!has(one.method.${field}) || one.method.${field}.matches('^[A-Za-z0-9_.]+$'))`;
  const isPlain = `object.kind == 'GRPCRoute' ? !has(one.method) || (${isName('service')} && ${isName('method')}) : !has(one.path) || ${isPlainPath('one.path.value')}`;
  return [
    ownHostsOnly(
      `has(object.spec.hostnames) && size(object.spec.hostnames) > 0 && object.spec.hostnames.all(host, ${isOwnHost('host', exposure)})`,
      exposure,
    ),
    {
      expression: each('backendRefs', "!('namespace' in one) && (!has(one.kind) || one.kind == 'Service')"),
      message: "A preview's route may only lead to its own Services.",
    },
    {
      expression: each('matches', `!has(one.headers) && !has(one.queryParams) && (${isPlain})`),
      message: "A preview's route may only match plain paths and methods.",
    },
  ];
}

function gatewayValidations(exposure: ExposureSettings): Validation[] {
  return [
    ownHostsOnly(
      `object.spec.listeners.all(one, has(one.hostname) && ${isOwnHost('one.hostname', exposure)})`,
      exposure,
    ),
    {
      expression: `object.spec.gatewayClassName == ${literal(exposure.router.className ?? '')} && !has(object.spec.addresses) && !has(object.spec.infrastructure)`,
      message: "A preview's Gateway must be of the installation's class, with no address or infrastructure of its own.",
    },
  ];
}

import { NAMESPACE_PREFIX } from '../kube/names.ts';
import type { Settings } from '../config/settings.ts';
import { dnsAnnotations } from './dns.ts';
import { CUSTOM_KINDS, type CustomKind } from './kinds.ts';
import { HOLDER, IDLE, serviceHost } from './ports/ledger.ts';
import { ISSUER_ANNOTATION } from './routers/router.ts';
import type { ExposureSettings, L4Settings } from '../config/exposure-settings.ts';

interface Validation {
  /** In CEL. */
  expression: string;
  message: string;
}

/** What the confined credential's creations and updates must satisfy. */
export interface ExposurePolicy {
  name: string;
  resources: { apiGroups: string[]; resources: string[] }[];
  /** Default: every environment's. */
  namespace?: string;
  validations: Validation[];
}

const cel = JSON.stringify;
/** Traefik pastes a path into a rule, where a quote could end it and name another host. */
const PLAIN_PATH = cel('^/[-A-Za-z0-9_./]*$');
/** The controllers' annotations that Slipway writes. Others can add hosts, or raw configuration. */
const CONTROLLER_ANNOTATION = cel(
  '^(traefik[.]ingress[.]kubernetes[.]io/router[.](priority|tls|middlewares)|' +
    'nginx[.]ingress[.]kubernetes[.]io/(proxy-(read|send)-timeout|backend-protocol|enable-cors|cors-[a-z-]+))$',
);

/** The router is shared with the rest of the cluster, so the right to write a route must not be the right to any host or port. */
export function exposurePolicies({ exposure }: Pick<Settings, 'exposure'>): ExposurePolicy[] {
  const policies = [
    {
      name: 'ingresses',
      resources: [{ apiGroups: ['networking.k8s.io'], resources: ['ingresses'] }],
      validations: ingressRules(exposure),
    },
    { name: 'routes', resources: custom(exposure, 'HTTPRoute', 'GRPCRoute'), validations: routeRules(exposure) },
    { name: 'gateways', resources: custom(exposure, 'Gateway'), validations: gatewayRules(exposure) },
    {
      name: 'port-routes',
      resources: custom(exposure, 'IngressRouteTCP', 'IngressRouteUDP'),
      validations: portRouteRules(exposure),
    },
    {
      name: 'middlewares',
      resources: custom(exposure, 'Middleware'),
      validations: [
        {
          expression: "object.spec.all(key, key in ['headers', 'redirectScheme'])",
          message: "A preview's Middleware may only set headers or redirect.",
        },
      ],
    },
    {
      name: 'dns-names',
      resources: [{ apiGroups: [''], resources: ['services'] }],
      validations: [
        {
          expression:
            "!has(object.metadata.annotations) || !object.metadata.annotations.exists(key, key.startsWith('external-dns.'))",
          message: "A preview's Service may not ask for a DNS record.",
        },
      ],
    },
    ...(exposure.l4 ? poolPolicies(exposure, exposure.l4) : []),
  ];
  return policies.filter(({ resources }) => resources.length);
}

function custom({ served }: ExposureSettings, ...kinds: CustomKind[]): ExposurePolicy['resources'] {
  return kinds
    .filter((kind) => served[kind])
    .map((kind) => ({ apiGroups: [CUSTOM_KINDS[kind].group], resources: [CUSTOM_KINDS[kind].plural] }));
}

function isOwnHost(value: string, { domain }: ExposureSettings): string {
  return `${value}.matches(${cel(`^[-a-z0-9]+[.]${domain.replaceAll('.', '[.]')}$`)})`;
}

function hostRule(expression: string, { domain }: ExposureSettings): Validation {
  return { expression, message: `A preview may only use hosts one label under ${domain}.` };
}

/** Refuses the annotations that steer a controller, external-dns or cert-manager, but for Slipway's and the installation's own. */
function annotationRule({ annotations, grpcAnnotations, tls }: ExposureSettings): Validation {
  const issuer = tls.mode === 'cert-manager' ? { [ISSUER_ANNOTATION]: tls.issuer } : {};
  const isInstalled = [annotations, grpcAnnotations, issuer]
    .flatMap(Object.entries)
    .map(([key, value]) => `(key == ${cel(key)} && object.metadata.annotations[key] == ${cel(value)})`);
  const allowed = [
    "!key.matches('ingress|nginx|haproxy|traefik|konghq|projectcontour|external-dns|cert-manager')",
    `key.matches(${CONTROLLER_ANNOTATION})`,
    "key.matches('^external-dns[.a-z]*/(controller|ttl)$')",
    ...isInstalled,
  ];
  return {
    expression: `!has(object.metadata.annotations) || object.metadata.annotations.all(key, ${allowed.join(' || ')})`,
    message: "A preview's route may only have the controller's annotations that Slipway writes.",
  };
}

function ingressRules(exposure: ExposureSettings): Validation[] {
  return [
    hostRule(
      `!has(object.spec.defaultBackend) && object.spec.rules.all(rule, has(rule.host) && ${isOwnHost('rule.host', exposure)})`,
      exposure,
    ),
    hostRule(
      `!has(object.spec.tls) || object.spec.tls.all(tls, has(tls.hosts) && tls.hosts.all(host, ${isOwnHost('host', exposure)}))`,
      exposure,
    ),
    {
      expression: `!has(object.spec.rules) || object.spec.rules.all(rule, !has(rule.http) || rule.http.paths.all(path, path.path.matches(${PLAIN_PATH}) && has(path.backend.service)))`,
      message: "A preview's Ingress may only lead plain paths to its own Services.",
    },
    annotationRule(exposure),
  ];
}

function routeRules(exposure: ExposureSettings): Validation[] {
  const each = (field: string, test: string): string =>
    `!has(object.spec.rules) || object.spec.rules.all(rule, !has(rule.${field}) || rule.${field}.all(one, ${test}))`;
  const isName = (field: string): string =>
    `(!has(one.method.${field}) || one.method.${field}.matches('^[A-Za-z0-9_.]+$'))`;
  const isPlain = `object.kind == 'GRPCRoute' ? !has(one.method) || (${isName('service')} && ${isName('method')}) : !has(one.path) || one.path.value.matches(${PLAIN_PATH})`;
  return [
    hostRule(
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
    annotationRule(exposure),
  ];
}

function gatewayRules(exposure: ExposureSettings): Validation[] {
  return [
    hostRule(`object.spec.listeners.all(one, has(one.hostname) && ${isOwnHost('one.hostname', exposure)})`, exposure),
    {
      expression: `object.spec.gatewayClassName == ${cel(exposure.router.className ?? '')} && !has(object.spec.addresses) && !has(object.spec.infrastructure)`,
      message: "A preview's Gateway must be of the installation's class, with no address or infrastructure of its own.",
    },
    annotationRule(exposure),
  ];
}

function portRouteRules({ l4 }: ExposureSettings): Validation[] {
  if (l4?.driver !== 'traefik')
    return [{ expression: 'false', message: 'This installation has no pool of ports on Traefik.' }];
  const isPooled = `name.matches('^(tcp|udp)-[0-9]{1,5}$') && ${inPool('int(name.substring(4))', l4)}`;
  return [
    {
      expression: `has(object.spec.entryPoints) && size(object.spec.entryPoints) == 1 && object.spec.entryPoints.all(name, ${isPooled})`,
      message: `A preview may only use one entry point of the pool ${l4.from}-${l4.to}.`,
    },
    {
      expression:
        "!has(object.spec.tls) && object.spec.routes.all(route, route.services.all(one, !('namespace' in one)))",
      message: "A preview's port may only lead to its own Services.",
    },
  ];
}

function poolPolicies(exposure: ExposureSettings, l4: L4Settings): ExposurePolicy[] {
  const { namespace, selector, from, to } = l4;
  const isOurs = `${inPool('port.port', l4)} && port.targetPort == port.port`;
  const isIdle = `port.targetPort == ${cel(IDLE.targetPort)}`;
  const wasThere =
    'oldObject != null && oldObject.spec.ports.exists(old, old.port == port.port && old.targetPort == port.targetPort && old.protocol == port.protocol)';
  const installed = {
    ...l4.annotations,
    ...(exposure.dns === 'external-dns' && dnsAnnotations(exposure, serviceHost(exposure))),
  };
  const isKnown = [
    `key.startsWith(${cel(HOLDER)})`,
    `(${unchanged('metadata.annotations', 'object', 'oldObject')})`,
    ...Object.entries(installed).map(
      ([key, value]) => `(key == ${cel(key)} && object.metadata.annotations[key] == ${cel(value)})`,
    ),
  ];
  const service = [
    {
      expression: `object.spec.type == 'LoadBalancer' && object.spec.selector == ${cel(selector)} && !has(object.spec.externalIPs)`,
      message: "The shared Service must be a load balancer for the router's pods.",
    },
    {
      expression: `object.spec.ports.all(port, (${isOurs}) || ${isIdle} || (${wasThere}))`,
      message: `The shared Service may only gain ports of the pool ${from}-${to}.`,
    },
    {
      expression: `!has(object.metadata.annotations) || object.metadata.annotations.all(key, ${isKnown.join(' || ')})`,
      message: "The shared Service may only gain the installation's annotations.",
    },
  ];
  const keepsOthers = (side: string, other: string): Validation => ({
    expression:
      `${side} == null || !has(${side}.data) || ${side}.data.all(key, (${unchanged('data', side, other)}) || ` +
      `(${inPool('int(key)', l4)} && ${side}.data[key].startsWith(${cel(NAMESPACE_PREFIX)})))`,
    message: `Only entries that lead the pool ${from}-${to} to previews may change.`,
  });
  const core = (resource: string): ExposurePolicy['resources'] => [{ apiGroups: [''], resources: [resource] }];
  const maps = {
    name: 'port-maps',
    namespace,
    resources: core('configmaps'),
    validations: [keepsOthers('object', 'oldObject'), keepsOthers('oldObject', 'object')],
  };
  return [
    { name: 'shared-service', namespace, resources: core('services'), validations: service },
    ...(l4.driver === 'ingress-nginx' ? [maps] : []),
  ];
}

function inPool(value: string, { from, to }: L4Settings): string {
  return `${value} >= ${from} && ${value} <= ${to}`;
}

/** Whether `key` of a map has the same value on the other side of an update. */
function unchanged(map: string, side: string, other: string): string {
  return `${other} != null && has(${other}.${map}) && key in ${other}.${map} && ${other}.${map}[key] == ${side}.${map}[key]`;
}

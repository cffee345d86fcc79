import { type ExposureSettings, hasHostCertificates } from '../../../config/exposure-settings.ts';
import { LABEL, MANAGER } from '../../../kube/labels.ts';
import type { KubeObject } from '../../../kube/object.ts';
import { InputError } from '../../../model/errors.ts';
import type { RoutingFacts } from '../../facts.ts';
import { nameFlag, namespacedNameFlag, parseFlags } from '../../flags.ts';
import type { DetectionRequest } from '../../router.ts';
import { type GatewaySettings, gatewaySettingsOf, typeOf } from './kinds.ts';

interface Listener {
  name: string;
  port: number;
  protocol: string;
  hostname?: string;
  allowedRoutes?: { namespaces?: { from?: string } };
}

type Gateway = KubeObject & { spec: { gatewayClassName: string; listeners: Listener[] } };
type GatewayClass = KubeObject & { spec: { controllerName: string } };
type Protocol = 'HTTP' | 'HTTPS';
type Choice = Omit<GatewaySettings, 'kind' | 'dialect'>;

export interface GatewayController {
  dialect: string;
  /** Whether it is the one that a GatewayClass names in `spec.controllerName`. */
  matches(controller: string | undefined): boolean;
  /** The port for a listener that Slipway writes. Default: 80 or 443. */
  listenerPort?(facts: RoutingFacts, className: string, protocol: Protocol): number;
  /** Whether all of its Gateways share one load balancer. */
  mergesGateways?: boolean;
  /** Whether it makes a LoadBalancer Service in each Gateway's own namespace, which a preview's quota forbids. */
  putsServiceBesideGateway?: boolean;
}

export const GATEWAY_FLAGS = { gateway: namespacedNameFlag, gatewayClass: nameFlag };

const OWN_NAME = 'slipway';

export function gatewaysIn({ objects }: RoutingFacts): Gateway[] {
  return (objects.Gateway ?? []) as Gateway[];
}

function classesIn({ objects }: RoutingFacts): GatewayClass[] {
  return (objects.GatewayClass ?? []) as GatewayClass[];
}

export function detectGateway(request: DetectionRequest, controller: GatewayController): GatewaySettings | undefined {
  const { facts } = request;
  const chosen = chooseGateway(request);
  const { className } = chosen;
  const found = classesIn(facts).find(({ metadata }) => metadata.name === className);
  if (!controller.matches(found?.spec.controllerName)) return undefined;
  if (controller.putsServiceBesideGateway && hasHostCertificates(request)) {
    throw new InputError(
      `A certificate per host needs a Gateway in each preview, for which ${controller.dialect} would make a LoadBalancer Service there, and previews may have none. Use a wildcard certificate: --tls wildcard, or --tls-cert and --tls-key.`,
    );
  }
  const listener = (protocol: Protocol, usualPort: number): GatewaySettings['http'] => ({
    name: protocol.toLowerCase(),
    port: controller.listenerPort?.(facts, className, protocol) ?? usualPort,
  });
  return {
    kind: 'gateway',
    dialect: controller.dialect,
    ...chosen,
    http: chosen.own ? listener('HTTP', 80) : chosen.http,
    https: chosen.https ?? listener('HTTPS', 443),
  };
}

/** A Gateway that admits the environments' routes, or else one of Slipway's own. */
function chooseGateway(request: DetectionRequest): Choice {
  const { facts, domain, tls, systemNamespace } = request;
  const flags = parseFlags(GATEWAY_FLAGS, request.flags);
  const previous = request.previous as GatewaySettings | undefined;
  if (!facts.served.HTTPRoute || !classesIn(facts).length) {
    throw new InputError(
      'The cluster has no Gateway API controller: it lists no GatewayClass. Install one, or use --router ingress.',
    );
  }
  // A certificate belongs to a listener, and another's Gateway is not Slipway's to change.
  const bringsCertificate = tls.mode === 'wildcard' && Boolean(tls.secret);
  if (flags.gateway && bringsCertificate) {
    throw new InputError(
      '--gateway names a Gateway that has certificates of its own. Leave it out, or use --tls wildcard without --tls-cert.',
    );
  }
  const wantsOwn = bringsCertificate || (!flags.gateway && (flags.gatewayClass ?? previous?.own));
  const shared = wantsOwn ? undefined : sharedGateway(request, flags.gateway ?? previous);
  if (shared) return shared;
  if (tls.mode === 'wildcard' && !tls.secret) {
    throw new InputError(`No Gateway serves HTTPS for *.${domain} to other namespaces. Give --tls-cert and --tls-key.`);
  }
  const className = chooseClass(facts, flags.gatewayClass ?? previous?.className);
  return { namespace: systemNamespace, name: OWN_NAME, own: true, className };
}

export function ownGateway(exposure: ExposureSettings, hasGate = false): KubeObject {
  const router = gatewaySettingsOf(exposure);
  const { tls, domain } = exposure;
  // The shared gate's routes are in the system namespace, which has only the first label in common with previews.
  const matchLabels = hasGate ? { [LABEL.managedBy]: MANAGER } : { [LABEL.installation]: router.namespace };
  const common = {
    hostname: `*.${domain}`,
    allowedRoutes: { namespaces: { from: 'Selector', selector: { matchLabels } } },
  };
  const secure =
    tls.mode === 'wildcard'
      ? [
          {
            ...router.https,
            ...common,
            protocol: 'HTTPS',
            tls: { mode: 'Terminate', certificateRefs: [{ group: '', kind: 'Secret', name: tls.secret }] },
          },
        ]
      : [];
  return {
    ...typeOf('Gateway', exposure),
    metadata: { name: router.name },
    spec: {
      gatewayClassName: router.className,
      listeners: [{ ...router.http, ...common, protocol: 'HTTP' }, ...secure],
    },
  };
}

function sharedGateway(
  { facts, domain, tls }: DetectionRequest,
  named?: { namespace: string; name: string },
): Choice | undefined {
  const listenerOf = ({ spec }: Gateway, protocol: string): Pick<Listener, 'name' | 'port'> | undefined => {
    const found = spec.listeners.find(({ hostname = '*', allowedRoutes, ...listener }) => {
      // Whether a selector will match an environment's namespace is for the operator to know.
      const admits = ['All', ...(named ? ['Selector'] : [])].includes(allowedRoutes?.namespaces?.from ?? 'Same');
      return (
        listener.protocol === protocol && admits && hostname.startsWith('*') && `.${domain}`.endsWith(hostname.slice(1))
      );
    });
    return found && { name: found.name, port: found.port };
  };
  const protocol = tls.mode === 'wildcard' ? 'HTTPS' : 'HTTP';
  const candidates = gatewaysIn(facts).filter(({ metadata }) =>
    named
      ? metadata.namespace === named.namespace && metadata.name === named.name
      : metadata.labels?.[LABEL.managedBy] !== MANAGER,
  );
  const [gateway, ...others] = candidates.filter((one) => listenerOf(one, protocol));
  if (named && !gateway) {
    const fault = candidates.length
      ? `has no ${protocol} listener for *.${domain} that admits routes from other namespaces`
      : 'does not exist';
    throw new InputError(
      `The Gateway ${named.namespace}/${named.name} ${fault}. Name another with --gateway, or give --gateway-class to have one made.`,
    );
  }
  if (!gateway) return undefined;
  if (others.length) {
    const names = [gateway, ...others].map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
    throw new InputError(`Several Gateways could serve ${domain}. Choose one with --gateway: ${names.join(', ')}.`);
  }
  return {
    namespace: gateway.metadata.namespace!,
    name: gateway.metadata.name,
    own: false,
    className: gateway.spec.gatewayClassName,
    http: listenerOf(gateway, 'HTTP'),
    https: listenerOf(gateway, 'HTTPS'),
  };
}

function chooseClass(facts: RoutingFacts, wanted: string | undefined): string {
  const names = classesIn(facts).map(({ metadata }) => metadata.name);
  const name = wanted ?? (names.length === 1 ? names[0] : undefined);
  if (name && names.includes(name)) return name;
  const fault = name ? `has no GatewayClass "${name}"` : 'has several GatewayClasses';
  throw new InputError(`The cluster ${fault}. Choose one with --gateway-class: ${names.join(', ')}.`);
}

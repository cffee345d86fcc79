import { InputError } from '../../model/errors.ts';
import type { KubeObject } from '../../kube/object.ts';
import { LABEL, MANAGER } from '../../kube/labels.ts';
import { servedType } from '../kinds.ts';
import type { ExposureSettings, GatewaySettings } from '../../config/exposure-settings.ts';
import type { Choices } from '../../install/routing/options.ts';
import { type Gateway, type Listener, serviceOf, type Survey } from './survey.ts';

interface Needs extends Pick<ExposureSettings, 'domain' | 'tls'> {
  systemNamespace: string;
}

const OWN_NAME = 'slipway';

/** A Gateway that admits the environments' routes, or else one of Slipway's own. */
export function chooseGateway(
  survey: Survey,
  choices: Choices,
  needs: Needs,
  previous?: GatewaySettings,
): GatewaySettings {
  if (!survey.served.HTTPRoute || !survey.gatewayClasses.length) {
    throw new InputError(
      'The cluster has no Gateway API controller: it lists no GatewayClass. Install one, or use --router ingress.',
    );
  }
  const { tls, systemNamespace } = needs;
  // A certificate belongs to a listener, and another's Gateway is not Slipway's to change.
  const bringsCertificate = tls.mode === 'wildcard' && Boolean(tls.secret);
  if (choices.gateway && bringsCertificate) {
    throw new InputError(
      '--gateway names a Gateway that has certificates of its own. Leave it out, or use --tls wildcard without --tls-cert.',
    );
  }
  const wantsOwn = bringsCertificate || (!choices.gateway && (choices.gatewayClass ?? previous?.own));
  const shared = wantsOwn ? undefined : sharedGateway(survey, choices.gateway ?? previous, needs);
  if (shared) return shared;
  if (tls.mode === 'wildcard' && !tls.secret) {
    throw new InputError(
      `No Gateway serves HTTPS for *.${needs.domain} to other namespaces. Give --tls-cert and --tls-key.`,
    );
  }
  const className = chooseClass(survey, choices.gatewayClass ?? previous?.className);
  const dialect = dialectOf(survey, className);
  return {
    kind: 'gateway',
    namespace: systemNamespace,
    name: OWN_NAME,
    own: true,
    className,
    dialect,
    http: { name: 'http', port: listenerPort(survey, className, 'HTTP') },
    https: { name: 'https', port: listenerPort(survey, className, 'HTTPS') },
  };
}

export function gatewayObject(router: GatewaySettings, exposure: ExposureSettings): KubeObject {
  const { tls, domain } = exposure;
  const matchLabels = { [LABEL.installation]: router.namespace };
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
    ...servedType(exposure, 'Gateway')!,
    metadata: { name: router.name },
    spec: {
      gatewayClassName: router.className,
      listeners: [{ ...router.http, ...common, protocol: 'HTTP' }, ...secure],
    },
  };
}

function sharedGateway(survey: Survey, named: Choices['gateway'], { domain, tls }: Needs): GatewaySettings | undefined {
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
  const candidates = survey.gateways.filter(({ metadata }) =>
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
  const className = gateway.spec.gatewayClassName;
  return {
    kind: 'gateway',
    namespace: gateway.metadata.namespace!,
    name: gateway.metadata.name,
    own: false,
    className,
    dialect: dialectOf(survey, className),
    http: listenerOf(gateway, 'HTTP'),
    https: listenerOf(gateway, 'HTTPS') ?? { name: 'https', port: listenerPort(survey, className, 'HTTPS') },
  };
}

function chooseClass({ gatewayClasses }: Survey, wanted: string | undefined): string {
  const names = gatewayClasses.map(({ metadata }) => metadata.name);
  const name = wanted ?? (names.length === 1 ? names[0] : undefined);
  if (name && names.includes(name)) return name;
  const fault = name ? `has no GatewayClass "${name}"` : 'has several GatewayClasses';
  throw new InputError(`The cluster ${fault}. Choose one with --gateway-class: ${names.join(', ')}.`);
}

function dialectOf({ gatewayClasses }: Survey, className: string): GatewaySettings['dialect'] {
  const found = gatewayClasses.find(({ metadata }) => metadata.name === className);
  return found?.spec.controllerName === 'traefik.io/gateway-controller' ? 'traefik' : 'other';
}

/** Traefik takes a listener's port for that of an entry point, which its chart puts on 8000 and 8443. */
function listenerPort(survey: Survey, className: string, protocol: 'HTTP' | 'HTTPS'): number {
  const usual = protocol === 'HTTP' ? 80 : 443;
  if (dialectOf(survey, className) !== 'traefik') return usual;
  const target = serviceOf(survey, 'traefik')?.spec?.ports?.find(({ port }) => port === usual)?.targetPort;
  const sibling = survey.gateways
    .flatMap(({ spec }) => (spec.gatewayClassName === className ? spec.listeners : []))
    .find((listener) => listener.protocol === protocol);
  return sibling?.port ?? (typeof target === 'number' ? target : protocol === 'HTTP' ? 8000 : 8443);
}

import type { ExposureSettings } from '../../../config/exposure-settings.ts';
import type { CoreV1Event } from '@kubernetes/client-node';
import type { Raw } from '../../../kube/object.ts';
import type { Validation } from '../../../kube/admission.ts';
import { timeOf } from '../../../kube/pods.ts';
import { TYPES } from '../../../kube/resources.ts';
import { findAddressBearer } from '../../address.ts';
import type { Router, RoutingKind } from '../../router.ts';
import { isOwnHost, isPlainPath, ownHostsOnly } from '../../validations.ts';
import { detectIngress, type IngressController, INGRESS_FLAGS, PLAIN_DIALECT } from './detect.ts';
import { certificateHolder, type IngressDialect, ingressesOf } from './routes.ts';

const WARNING_GRACE = 30_000;

const INGRESS: RoutingKind = {
  ...TYPES.ingress,
  group: 'networking.k8s.io',
  plural: 'ingresses',
  isRoute: true,
  policy: { name: 'ingresses', validations },
};

/** What the routers that take Ingresses have in common. A controller's module spreads it, and adds its own. */
export function ingressRouter(controller: IngressController, dialect: IngressDialect = {}): Router {
  return {
    kind: 'ingress',
    dialect: controller.dialect,
    detect: (request) => detectIngress(request, controller),
    notes: ({ router }) => [
      router.className
        ? `Routes go through the ingress class ${router.className} (dialect: ${controller.dialect}).`
        : 'The cluster lists no ingress class. URLs will answer only if a controller takes Ingresses without one.',
    ],
    lacks: () => ({
      cors: "can't be expressed to this cluster's ingress controller. Let the engine send the headers.",
    }),
    routes: (hosts, context) => [
      ...(dialect.objects?.(hosts, context) ?? []),
      ...hosts.flatMap((host) => ingressesOf(host, dialect, context)),
    ],
    writes: [INGRESS],
    entrance: ({ router }) => (router.className ? { ...TYPES.ingressClass, name: router.className } : undefined),
    addressBearer: (client, exposure, namespace) => findAddressBearer(client, exposure, TYPES.ingress, namespace),
  };
}

const standard = ingressRouter({ dialect: PLAIN_DIALECT, matches: () => true });

/** Any ingress controller, by the standard alone. */
export const ingress: Router = {
  ...standard,
  flags: Object.keys(INGRESS_FLAGS),
  looksAt: () => [TYPES.ingressClass],
  isPresent: ({ objects }) => Boolean(objects.IngressClass?.length),
  installationObjects: certificateHolder,
  whyRefused: lastWarningOf(),
  notes: (exposure, systemNamespace) => [
    ...standard.notes(exposure, systemNamespace),
    ...(exposure.tls.mode === 'wildcard' && exposure.tls.secret
      ? [`Make ${systemNamespace}/${exposure.tls.secret} the controller's default certificate.`]
      : []),
  ],
  // Most controllers have the word "ingress" in their keys.
  annotationKeys: { steering: 'ingress|haproxy|konghq|projectcontour' },
};

/**
 * An Ingress has no conditions, so a controller that turns one down says why in a warning. One that is new may pass by
 * itself, and a later event means that the controller got past it. Without `reasons`, any warning counts.
 */
export function lastWarningOf(reasons?: string[]): Router['whyRefused'] {
  return async (client, _exposure, namespace) => {
    const fieldSelector = 'involvedObject.kind=Ingress';
    const { items } = await client.list<Raw<CoreV1Event>>({ ...TYPES.event, namespace, fieldSelector });
    const lastSeen = ({ lastTimestamp, series, eventTime }: Raw<CoreV1Event>): number =>
      timeOf(lastTimestamp ?? series?.lastObservedTime ?? eventTime);
    const last = items.toSorted((a, b) => lastSeen(a) - lastSeen(b)).at(-1);
    if (last?.type !== 'Warning' || (reasons && !reasons.includes(last.reason ?? ''))) return undefined;
    return Date.now() - timeOf(last.metadata.creationTimestamp) > WARNING_GRACE ? last.message : undefined;
  };
}

function validations(exposure: ExposureSettings): Validation[] {
  return [
    ownHostsOnly(
      `!has(object.spec.defaultBackend) && object.spec.rules.all(rule, has(rule.host) && ${isOwnHost('rule.host', exposure)})`,
      exposure,
    ),
    ownHostsOnly(
      `!has(object.spec.tls) || object.spec.tls.all(tls, has(tls.hosts) && tls.hosts.all(host, ${isOwnHost('host', exposure)}))`,
      exposure,
    ),
    {
      expression: `!has(object.spec.rules) || object.spec.rules.all(rule, !has(rule.http) || rule.http.paths.all(path, ${isPlainPath('path.path')} && has(path.backend.service)))`,
      message: "A preview's Ingress may only lead plain paths to its own Services.",
    },
  ];
}

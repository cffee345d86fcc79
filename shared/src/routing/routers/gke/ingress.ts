import type { KubeObject } from '../../../kube/object.ts';
import { HEALTH_PATH } from '../../../model/proxy.ts';
import { ISSUER_ANNOTATION } from '../../certificates.ts';
import { parseFlags } from '../../flags.ts';
import type { Route, RouteContext, RoutedHost, Router, RoutingKind } from '../../router.ts';
import { INGRESS_FLAGS } from '../ingress/detect.ts';
import { ingressRouter, lastWarningOf } from '../ingress/index.ts';
import { ingressObject, pathTo } from '../ingress/routes.ts';

const CLASSES = ['gce', 'gce-internal'];
const CLASS_ANNOTATION = 'kubernetes.io/ingress.class';

const BACKEND_CONFIG: RoutingKind = {
  kind: 'BackendConfig',
  group: 'cloud.google.com',
  plural: 'backendconfigs',
  policy: {
    name: 'backend-configs',
    validations: () => [
      {
        expression: "object.spec.all(key, key in ['healthCheck', 'timeoutSec'])",
        message: "A preview's BackendConfig may only set a health check and a timeout.",
      },
    ],
  },
};

const dialect = 'gke';
const standard = ingressRouter({ dialect, matches: () => false });

/** It has no IngressClass, and gives each Ingress a load balancer and an address of its own. */
export const gkeIngress: Router = {
  ...standard,
  detect({ facts, flags, previous }) {
    const { ingressClass, ingressDialect } = parseFlags(INGRESS_FLAGS, flags);
    const named = ingressClass ?? previous?.className;
    const isOnlyController = facts.served[BACKEND_CONFIG.kind] && !facts.objects.IngressClass?.length;
    const fits = named ? CLASSES.includes(named) : isOnlyController;
    const isMine = ingressDialect ? ingressDialect === dialect : fits;
    return isMine ? { kind: 'ingress', dialect, className: named ?? CLASSES[0] } : undefined;
  },
  // A guess at the time that a change takes to reach the load balancer.
  delay: () => 15_000,
  reachesOnlyOwnPods: true,
  notes: (exposure, systemNamespace) => [
    ...standard.notes(exposure, systemNamespace),
    "GKE's ingress starts a load balancer for each host, which takes minutes and is billed. A Gateway shares one.",
    ...(exposure.dns === 'wildcard' ? ['Each has an address of its own, so use --dns external-dns.'] : []),
    ...(exposure.tls.mode === 'wildcard'
      ? ['Name the certificate with --route-annotation ingress.gcp.kubernetes.io/pre-shared-cert=NAME.']
      : []),
  ],
  lacks: (exposure) => ({
    ...standard.lacks?.(exposure),
    grpc: `is grpc, which GKE's ingress sends only to pods that have TLS themselves. Use "tcp".`,
  }),
  routes: (hosts, context) => hosts.flatMap((host) => [...backendConfigs(host, context), ingressOf(host, context)]),
  serviceAnnotations: (route) => ({
    // Without it the load balancer needs a node port, and GKE adds it by itself only on some clusters.
    'cloud.google.com/neg': JSON.stringify({ ingress: true }),
    'cloud.google.com/backend-config': JSON.stringify({ default: configName(route) }),
  }),
  writes: [...standard.writes, BACKEND_CONFIG],
  annotationKeys: { steering: 'networking[.]gke[.]io' },
  fixedAnnotations: ({ router }) => ({ [CLASS_ANNOTATION]: router.className! }),
  entrance: () => undefined,
  whyRefused: lastWarningOf(['Translate']),
};

/** One for all of a host's paths, which must share its address. */
function ingressOf({ name, hostname, routes, certificate }: RoutedHost, context: RouteContext): KubeObject {
  const { exposure } = context;
  const object = ingressObject(context, {
    name: `slipway-${name}`,
    annotations: {
      [CLASS_ANNOTATION]: exposure.router.className!,
      ...(certificate?.issuer && { [ISSUER_ANNOTATION]: certificate.issuer }),
      ...exposure.annotations,
    },
    hostname,
    paths: routes.flatMap((route) => route.matches.map((match) => pathTo(route, match))),
    tls: certificate && [{ hosts: [hostname], secretName: certificate.secret }],
  });
  // The controller reads only the annotation, and takes an Ingress with the field for another's.
  return { ...object, spec: { ...(object.spec as object), ingressClassName: undefined } };
}

/** Without a health check here, GKE takes the path of the pod's readiness probe, or else `/`. */
function backendConfigs({ routes }: RoutedHost, { exposure }: RouteContext): KubeObject[] {
  const apiVersion = exposure.served[BACKEND_CONFIG.kind];
  if (!apiVersion) return [];
  return routes.map((route) => ({
    apiVersion,
    kind: BACKEND_CONFIG.kind,
    metadata: { name: configName(route) },
    // The default of 30 s would cut WebSockets and streams.
    spec: { timeoutSec: 3600, ...(route.isGated && { healthCheck: { type: 'HTTP', requestPath: HEALTH_PATH } }) },
  }));
}

function configName({ name }: Pick<Route, 'name'>): string {
  return `slipway-to-${name}`;
}

import { type ExposureSettings, hasHostCertificates } from '../../../config/exposure-settings.ts';
import { digest } from '../../../kube/names.ts';
import { InputError } from '../../../model/errors.ts';
import type { Router } from '../../router.ts';
import { ingressRouter, lastWarningOf } from '../ingress/index.ts';
import type { IngressDialect } from '../ingress/routes.ts';

const PREFIX = 'alb.ingress.kubernetes.io/';

/** The highest `group.order` that the controller takes. */
const LAST = 1000;

const dialect: IngressDialect = {
  annotations: ({ isGrpc, isFallback }, { path }, { exposure }) => ({
    ...sharedAnnotations(exposure),
    ...prefixed({
      // Rules of different Ingresses are tried in this order, and not by the length of their paths.
      'group.order': String(isFallback ? LAST : -path.length),
      // The default takes only a 200 for `GET /` as healthy, which a gate or a redirect never gives.
      'success-codes': isGrpc ? '0-99' : '200-499',
      ...(isGrpc && { 'backend-protocol-version': 'GRPC' }),
    }),
  }),
};

const standard = ingressRouter(
  {
    dialect: 'aws-load-balancer',
    matches: (name) => name === 'ingress.k8s.aws/alb' || name === 'eks.amazonaws.com/alb',
    replacesPlain: true,
  },
  dialect,
);

/** The AWS Load Balancer Controller, and the one built into EKS Auto Mode. */
export const awsLoadBalancer: Router = {
  ...standard,
  detect(request) {
    const settings = standard.detect(request);
    const { tls, previous } = request;
    if (!settings) return undefined;
    if (hasHostCertificates(request) || (tls.mode === 'wildcard' && tls.secret)) {
      throw new InputError(
        'An AWS load balancer takes certificates only from ACM. Put the wildcard certificate there, and use --tls wildcard.',
      );
    }
    // An earlier installation's load balancer is internal unless its operator said otherwise, and must stay so.
    const isSameClass = previous?.className === settings.className;
    return { ...settings, isPublic: isSameClass ? previous?.isPublic : true };
  },
  // A guess at the time that a new target takes to be registered.
  delay: () => 15_000,
  reachesOnlyOwnPods: true,
  notes: (exposure, systemNamespace) => [
    ...standard.notes(exposure, systemNamespace),
    `Previews share one load balancer, which comes with the first of them. It is ${
      { ...sharedAnnotations(exposure), ...exposure.annotations }[`${PREFIX}scheme`] ?? 'internal'
    }; --route-annotation ${PREFIX}scheme=… changes that.`,
  ],
  lacks: (exposure) => ({
    ...standard.lacks?.(exposure),
    ...(exposure.tls.mode === 'none' && {
      grpc: 'is grpc, which an AWS load balancer serves only with TLS, and this cluster has none. Use "tcp".',
    }),
  }),
  annotationKeys: {
    steering: 'alb[.]ingress',
    written: 'alb[.]ingress[.]kubernetes[.]io/(group[.]order|success-codes|backend-protocol-version)',
  },
  fixedAnnotations: sharedAnnotations,
  whyRefused: lastWarningOf(['FailedBuildModel', 'FailedDeployModel', 'FailedLoadGroupID']),
};

/** These act on the whole load balancer, so the credential may write them only with these values. */
function sharedAnnotations({ domain, tls, router, httpPort, httpsPort }: ExposureSettings): Record<string, string> {
  const isSecure = tls.mode !== 'none';
  return prefixed({
    // The default, `instance`, needs a node port on every Service.
    'target-type': 'ip',
    // Without a group, each Ingress gets a load balancer of its own.
    'group.name': `slipway-${digest(domain, 10)}`,
    'listen-ports': JSON.stringify([{ HTTP: httpPort }, ...(isSecure ? [{ HTTPS: httpsPort }] : [])]),
    ...(isSecure && { 'ssl-redirect': String(httpsPort) }),
    ...(router.isPublic === true && { scheme: 'internet-facing' }),
  });
}

function prefixed(values: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [PREFIX + key, value]));
}

import { hasHostCertificates } from '../../../config/exposure-settings.ts';
import type { Router } from '../../router.ts';
import { ingressRouter } from '../ingress/index.ts';

const TERMINATION = 'route.openshift.io/termination';
/** The default of 30 s would cut quiet streams. */
const TIMEOUT = { 'haproxy.router.openshift.io/timeout': '1h' };

const standard = ingressRouter(
  { dialect: 'openshift', matches: (name) => name === 'openshift.io/ingress-to-route', replacesPlain: true },
  {
    annotations: (_route, _match, { exposure }) => ({
      ...TIMEOUT,
      ...(exposure.tls.mode !== 'none' && { [TERMINATION]: 'edge' }),
    }),
    // A host in the `tls` section must have a Secret, or it gets no Route. Without one it gets the router's certificate.
    listsTlsHosts: hasHostCertificates,
  },
);

/** OpenShift turns each Ingress into a Route for its own HAProxy. */
export const openshift: Router = {
  ...standard,
  notes: (exposure, systemNamespace) => [
    ...standard.notes(exposure, systemNamespace),
    ...(exposure.tls.mode === 'wildcard'
      ? [`Hosts get the IngressController's default certificate, which must be valid for *.${exposure.domain}.`]
      : []),
  ],
  refusesWildcardHosts: true,
  annotationKeys: { steering: 'openshift[.]io' },
  fixedAnnotations: () => ({ ...TIMEOUT, [TERMINATION]: 'edge' }),
};

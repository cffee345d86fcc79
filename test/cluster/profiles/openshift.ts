// Sources:
// - github.com/openshift/apiserver-library-go, pkg/securitycontextconstraints, with the constraint restricted-v2: users
//   and fsGroup come from the namespace's range.
// - github.com/openshift/route-controller-manager, pkg/route/ingress/ingress.go: which Ingresses become Routes.
import { containersOf, type Profile } from './profile.ts';

const FIRST_ID = 1_000_680_000;

export const openshift: Profile = {
  kinds: ['SecurityContextConstraint.security.openshift.io'],
  objects: [
    {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'IngressClass',
      metadata: { name: 'openshift-default' },
      spec: { controller: 'openshift.io/ingress-to-route' },
    },
  ],
  mutate(object, { operation }) {
    if (operation !== 'CREATE') return;
    if (object.kind === 'Namespace')
      (object.metadata.annotations ??= {})['openshift.io/sa.scc.uid-range'] = `${FIRST_ID}/10000`;
    if (object.kind !== 'Pod') return;
    const pod = (object.spec.securityContext ??= {});
    pod.fsGroup ??= FIRST_ID;
    for (const container of containersOf(object))
      (container.securityContext ??= {}).runAsUser ??= pod.runAsUser ?? FIRST_ID;
  },
  validate(object) {
    if (object.kind !== 'Pod') return undefined;
    const ids = [
      object.spec.securityContext.fsGroup,
      ...containersOf(object).map(({ securityContext }) => securityContext.runAsUser),
    ];
    const foreign = ids.find((id) => id < FIRST_ID || id >= FIRST_ID + 10_000);
    return foreign === undefined
      ? undefined
      : `unable to validate against any security context constraint: ${foreign} is not in the range`;
  },
  balancer: {
    kind: 'Ingress',
    takes: ({ spec }) =>
      spec.ingressClassName === 'openshift-default' && (spec.tls ?? []).every(({ secretName }) => secretName),
    serves: async () => true,
  },
};

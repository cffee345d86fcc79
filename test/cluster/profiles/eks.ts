// Sources:
// - github.com/kubernetes-sigs/aws-load-balancer-controller, docs/guide/ingress/annotations.md: the defaults of
//   target-type and success-codes.
// - Karpenter is imitated only by its API group, and by a pool of nodes that is set apart by a taint and a label.
import { kubectl } from '../kubectl.ts';
import type { Profile } from './profile.ts';

const PREFIX = 'alb.ingress.kubernetes.io/';

export const eks: Profile = {
  kinds: ['NodePool.karpenter.sh'],
  objects: [
    {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'IngressClass',
      metadata: { name: 'alb' },
      spec: { controller: 'ingress.k8s.aws/alb' },
    },
  ],
  async setUp() {
    await kubectl('taint', 'nodes', '--all', '--overwrite', 'dedicated=previews:NoSchedule');
    await kubectl('label', 'nodes', '--all', '--overwrite', 'karpenter.sh/nodepool=previews');
    return async () => {
      await kubectl('taint', 'nodes', '--all', 'dedicated-');
      await kubectl('label', 'nodes', '--all', 'karpenter.sh/nodepool-');
    };
  },
  balancer: {
    kind: 'Ingress',
    takes: ({ spec }) => spec.ingressClassName === 'alb',
    async serves({ route: { metadata }, service, check }) {
      // Its default, `instance`, needs node ports.
      if (metadata.annotations[`${PREFIX}target-type`] !== 'ip' && service.spec.type === 'ClusterIP') return false;
      const [from, to = from] = (metadata.annotations[`${PREFIX}success-codes`] ?? '200').split('-').map(Number);
      const status = await check('/');
      return status >= from && status <= to;
    },
  },
};

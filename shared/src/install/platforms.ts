import type { V1APIGroupList } from '@kubernetes/client-node';
import type { KubeClient } from '../kube/client.ts';
import { ignoring } from '../kube/errors.ts';
import type { KubeObject } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';

/** A distribution of Kubernetes, or an add-on, under which previews need other settings. */
export interface Platform {
  /** The settings store it. */
  name: string;
  /** It is present where the cluster serves this API group. */
  group?: string;
  /** Or where kube-system has a ConfigMap of this name. */
  configMap?: string;
  /** Turned on when the platform is first recognised, so a later choice of the operator's stays. */
  needs?: { setting: 'autoscaled' | 'assignsUsers'; flag: string; because: string };
  advice?: string;
}

const AUTOSCALED = { setting: 'autoscaled', flag: '--autoscaled', because: 'nodes come with demand' } as const;

const PLATFORMS: Platform[] = [
  { name: 'GKE Autopilot', group: 'auto.gke.io', needs: AUTOSCALED },
  // EKS Auto Mode and AKS's node auto-provisioning are built on it.
  { name: 'Karpenter', group: 'karpenter.sh', needs: AUTOSCALED },
  { name: 'Cluster Autoscaler', configMap: 'cluster-autoscaler-status', needs: AUTOSCALED },
  {
    name: 'OpenShift',
    group: 'security.openshift.io',
    needs: { setting: 'assignsUsers', flag: '--assigned-users', because: 'pods may not name their own user' },
  },
  {
    name: 'Rancher',
    group: 'management.cattle.io',
    advice: "Its proxy refuses CI's token, so give `slipway kubeconfig` the API server's own address with --server.",
  },
  {
    name: 'Kyverno',
    group: 'kyverno.io',
    advice: '`slipway doctor` shows whether its policies admit a preview, and which flags add what they ask for.',
  },
];

export async function recognisePlatforms(client: KubeClient): Promise<Platform[]> {
  const { groups } = await client.request<V1APIGroupList>({ method: 'GET', path: '/apis' });
  const hasConfigMap = (name: string): Promise<KubeObject | undefined> =>
    client.get({ ...TYPES.configMap, namespace: 'kube-system', name }).catch(ignoring(403));
  const found = PLATFORMS.map(async (platform) => {
    const { group, configMap } = platform;
    const isPresent = groups.some(({ name }) => name === group) || (configMap && (await hasConfigMap(configMap)));
    return isPresent ? [platform] : [];
  });
  return (await Promise.all(found)).flat();
}

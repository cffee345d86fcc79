import type { KubeObject } from '../kube/object.ts';
import { TYPES } from '../kube/resources.ts';
import type { Settings } from '../config/settings.ts';

/** The guards that every environment's namespace gets. Exposed ports are opened by a policy of their own. */
export function planDefaults({ limits, requests }: Settings): KubeObject[] {
  const metadata = (): { name: string } => ({ name: 'slipway-defaults' });
  const hard = {
    'requests.cpu': limits.cpu,
    'requests.memory': limits.memory,
    'requests.storage': limits.storage,
    pods: String(limits.pods),
    'services.loadbalancers': '0',
    'services.nodeports': '0',
  };
  return [
    { ...TYPES.quota, metadata: metadata(), spec: { hard } },
    { ...TYPES.limitRange, metadata: metadata(), spec: { limits: [{ type: 'Container', defaultRequest: requests }] } },
    {
      ...TYPES.networkPolicy,
      metadata: metadata(),
      spec: { podSelector: {}, policyTypes: ['Ingress'], ingress: [{ from: [{ podSelector: {} }] }] },
    },
  ];
}

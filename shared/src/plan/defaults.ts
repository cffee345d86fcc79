import { excludeCidr } from 'cidr-tools';
import type { V1NetworkPolicyEgressRule, V1NetworkPolicySpec } from '@kubernetes/client-node';
import type { Settings } from '../config/settings.ts';
import { type KubeObject, keyOf } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import type { Pass } from './draft.ts';

/** Where clouds hand a machine's credentials to whoever asks from that machine. */
const METADATA = [
  // AWS, Google Cloud, Azure, Oracle, IBM, OpenStack and most others, with the agents that give pods an identity.
  '169.254.0.0/16',
  // Azure's WireServer, Alibaba Cloud, and Oracle's classic service.
  '168.63.129.16/32',
  '100.100.100.200/32',
  '192.0.0.0/24',
  // AWS, Google Cloud, Oracle, Scaleway and Akamai. OpenStack's is link-local, and so outside ROUTABLE.
  'fd00:ec2::/32',
  'fd20:ce::/32',
  'fd00:c1::/32',
  'fd00:42::/32',
  'fd00:a9fe::/32',
];

/** All of IPv4, and of IPv6 the internet, NAT64 and the private networks. */
const ROUTABLE = ['0.0.0.0/0', '2000::/3', '64:ff9b::/96', 'fc00::/7'];

/** The guards that every environment's namespace gets. Exposed ports are opened by a policy of their own. */
export function planDefaults({ limits, requests, egress }: Settings): KubeObject[] {
  const metadata = (): { name: string } => ({ name: 'slipway-defaults' });
  const hard = {
    'requests.cpu': limits.cpu,
    'requests.memory': limits.memory,
    'requests.storage': limits.storage,
    pods: String(limits.pods),
    'services.loadbalancers': '0',
    'services.nodeports': '0',
  };
  const network = {
    podSelector: {},
    policyTypes: egress.allowsMetadata ? ['Ingress'] : ['Ingress', 'Egress'],
    ingress: [{ from: [{ podSelector: {} }] }],
    ...(!egress.allowsMetadata && { egress: allButMetadata(egress.apiServerPort) }),
  };
  return [
    { ...TYPES.quota, metadata: metadata(), spec: { hard } },
    { ...TYPES.limitRange, metadata: metadata(), spec: { limits: [{ type: 'Container', defaultRequest: requests }] } },
    { ...TYPES.networkPolicy, metadata: metadata(), spec: network },
  ];
}

/**
 * Network plugins differ in what an `ipBlock` means, so these rules use only what they agree on:
 * - AWS's agent applies one rule's `except` to the other rules too. So there is none, and the open ranges are listed.
 * - On Cilium an `ipBlock` matches no pod and no node. So pods get a selector, and what listens on a node (the API
 *   server, NodeLocal DNS) gets a rule by port alone. No metadata service listens on those ports.
 */
function allButMetadata(apiServerPort: number): V1NetworkPolicyEgressRule[] {
  return [
    { to: [{ namespaceSelector: {} }] },
    { to: excludeCidr(ROUTABLE, METADATA).map((cidr) => ({ ipBlock: { cidr } })) },
    {
      ports: [
        { protocol: 'UDP', port: 53 },
        { protocol: 'TCP', port: 53 },
        { protocol: 'TCP', port: apiServerPort },
      ],
    },
  ];
}

/** Policies add up, so a source's own egress rules could add only one thing to the default's: the metadata service. */
export const dropEgressRules: Pass = (draft, { settings }) => {
  if (settings.egress.allowsMetadata) return;
  for (const { object } of draft.objects) {
    const spec = object.spec as V1NetworkPolicySpec | undefined;
    if (!isType(object, TYPES.networkPolicy) || !spec?.egress?.length) continue;
    delete spec.egress;
    draft.notes.push(
      `${keyOf(object)} loses its egress rules: a preview may call all but the cloud's metadata service.`,
    );
  }
};

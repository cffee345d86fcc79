import { cp, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Settings } from './addons/settings.ts';
import { oidc } from './credentials.ts';
import { privateRegistry } from './registry.ts';
import { clusterName, inNode, network, paths, registries } from './layout.ts';
import { ON_HOST_NETWORK } from './sandbox.ts';

const at = (name: string): string => `${inNode.state}/${name}`;
const flags = (values: Record<string, string | number | boolean>): string[] =>
  Object.entries(values).map(([name, value]) => `--${name}=${value}`);

const containerd = `version = 2
# These would create /opt/containerd and load a kernel module.
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "local.test/pause:1"
restrict_oom_score_adj = true # root in a sandbox may lack CAP_SYS_RESOURCE
disable_apparmor = true
disable_hugetlb_controller = true
stats_collect_period = 60
cni = { bin_dir = "${inNode.cache}/debian/usr/lib/cni", conf_dir = "${at('cni')}" }
registry = { config_path = "${at('registries')}" }
`;

const hostsFile = (address: string): string => `server = "http://${address}"\n[host."http://${address}"]\n`;

const podNetwork = {
  cniVersion: '1.0.0',
  name: 'pods',
  plugins: [
    { type: 'bridge', isDefaultGateway: true, hairpinMode: true, ipam: { type: 'host-local', subnet: network.pods } },
  ],
};

const kubelet = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
  authentication: { x509: { clientCAFile: at('api.crt') }, webhook: { enabled: false } },
  authorization: { mode: 'AlwaysAllow' },
  clusterDNS: [network.node],
  clusterDomain: 'cluster.local',
  resolvConf: '',
  failSwapOn: false,
  maxPods: 500,
  registryPullQPS: 0,
  serializeImagePulls: false,
  // The disk is the user's: however full it is, that is no reason to evict pods or images.
  imageGCHighThresholdPercent: 100,
  evictionHard: { 'memory.available': '100Mi' },
  volumePluginDir: '/var/lib/kubelet/volume-plugins',
  // Makes a kernel setting that can't be changed a warning.
  featureGates: { KubeletInUserNamespace: true },
};

const corefile = `cluster.local {
  bind ${network.node}
  kubernetes {
    kubeconfig ${at('kubeconfig')} ${clusterName}
  }
}
. {
  bind ${network.node}
  template ANY ANY {
    rcode NXDOMAIN
  }
}
`;

const addons: Settings = {
  node: network.node,
  loadBalancers: network.loadBalancers,
  blobs: `${inNode.cache}/blobs`,
  privateRegistry,
  oidc,
};

export async function writeDaemonFiles(): Promise<void> {
  const files = {
    'containerd.toml': containerd,
    'registries/local.test/hosts.toml': hostsFile(registries.images),
    // So local.test/library/redis:7 also answers to redis:7.
    'registries/docker.io/hosts.toml': hostsFile(registries.images),
    'registries/ghcr.io/hosts.toml': hostsFile(registries.private),
    ...Object.fromEntries(
      Object.values(registries).map((address) => [`registries/${address}/hosts.toml`, hostsFile(address)]),
    ),
    'cni/pods.conflist': JSON.stringify(podNetwork),
    'kubelet.json': JSON.stringify(kubelet),
    Corefile: corefile,
    'addons.json': JSON.stringify(addons),
    'package.json': '{"type":"module"}',
  };
  for (const [name, text] of Object.entries(files)) {
    await mkdir(dirname(join(paths.state, name)), { recursive: true });
    await writeFile(join(paths.state, name), text);
  }
  await cp(join(import.meta.dirname, 'addons'), join(paths.state, 'addons'), { recursive: true });
}

/** What needs no API server. */
export const firstDaemons: Record<string, string[]> = {
  etcd: [
    'etcd',
    ...flags({
      'data-dir': '/run/etcd',
      'quota-backend-bytes': 4 * 2 ** 30,
      'heartbeat-interval': 500,
      'election-timeout': 2500,
      logger: 'zap',
      'log-level': 'error',
    }),
  ],
  containerd: ['containerd', ...flags({ config: at('containerd.toml'), 'log-level': 'warn' })],
  addons: ['env', `NODE_EXTRA_CA_CERTS=${at('api.crt')}`, 'node', at('addons/main.ts')],
  relay: [...ON_HOST_NETWORK, 'node', at('addons/relay.ts')],
  'kube-apiserver': [
    'kube-apiserver',
    ...flags({
      'etcd-servers': 'http://127.0.0.1:2379',
      'advertise-address': network.node,
      'service-cluster-ip-range': network.services,
      'tls-cert-file': at('api.crt'),
      'tls-private-key-file': at('api.key'),
      'client-ca-file': at('api.crt'),
      'token-auth-file': at('tokens.csv'),
      'authentication-config': at('authentication.json'),
      'authorization-mode': 'RBAC',
      'allow-privileged': true,
      'service-account-issuer': 'https://kubernetes.default.svc',
      'service-account-key-file': at('api.crt'),
      'service-account-signing-key-file': at('api.key'),
      'kubelet-client-certificate': at('api.crt'),
      'kubelet-client-key': at('api.key'),
      'kubelet-preferred-address-types': 'InternalIP',
      // Debian's etcd 3.4 can't tell the cache how fresh it is, and watches then fail with "Too large resource version".
      'watch-cache': false,
    }),
  ],
};

const client = { kubeconfig: at('kubeconfig') };
const controller = { ...client, 'leader-elect': false, 'secure-port': 0 };

export const apiClients: Record<string, string[]> = {
  'kube-controller-manager': [
    'kube-controller-manager',
    ...flags({
      ...controller,
      'root-ca-file': at('api.crt'),
      'service-account-private-key-file': at('api.key'),
      'flex-volume-plugin-dir': '/var/lib/kubelet/volume-plugins',
      // A busy or suspended machine is not a lost node.
      'node-monitor-grace-period': '24h',
    }),
  ],
  'kube-scheduler': ['kube-scheduler', ...flags(controller)],
  kubelet: [
    'kubelet',
    ...flags({ ...client, config: at('kubelet.json'), 'node-ip': network.node, 'housekeeping-interval': '60s' }),
  ],
  'kube-proxy': [
    'kube-proxy',
    // With 0, it leaves the machine's connection tracking as it is.
    ...flags({ ...client, 'proxy-mode': 'iptables', 'cluster-cidr': network.pods, 'conntrack-max-per-core': 0 }),
  ],
  coredns: ['coredns', '-conf', at('Corefile')],
};

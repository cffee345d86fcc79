import type { V1PodSpec } from '@kubernetes/client-node';
import { digest } from '../kube/names.ts';
import { containersOf } from '../kube/workloads.ts';

const NAME = 'slipway-hosts';
const VALID_HOST = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const RENAME = `let text = fs.readFileSync('/etc/hosts', 'utf8');
for (const [standIn, name] of JSON.parse(process.argv[1])) text = text.replaceAll(standIn, name);
fs.writeFileSync('/hosts/file', text);`;

/**
 * Kubernetes refuses a host alias such as `my_db`. So the pod asks for a stand-in, and a first container renames it
 * in a copy of the hosts file, which the others mount. `image` has Node.js.
 */
export function withAnyHostNames(pod: V1PodSpec, image: string): V1PodSpec {
  const names = new Map<string, string>();
  const standInFor = (name: string): string => {
    if (VALID_HOST.test(name)) return name;
    const standIn = `${digest(name, 12)}.invalid`;
    names.set(standIn, name);
    return standIn;
  };
  const hostAliases = pod.hostAliases?.map(({ ip, hostnames }) => ({ ip, hostnames: hostnames?.map(standInFor) }));
  if (!names.size) return pod;
  const changed = structuredClone({ ...pod, hostAliases });
  for (const container of containersOf(changed)) {
    container.volumeMounts = [
      ...(container.volumeMounts ?? []),
      { name: NAME, mountPath: '/etc/hosts', subPath: 'file' },
    ];
  }
  const command = ['node', '-e', RENAME, JSON.stringify([...names])];
  return {
    ...changed,
    initContainers: [
      { name: NAME, image, command, volumeMounts: [{ name: NAME, mountPath: '/hosts' }] },
      ...(changed.initContainers ?? []),
    ],
    volumes: [...(changed.volumes ?? []), { name: NAME, emptyDir: {} }],
  };
}

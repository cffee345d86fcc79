import type { V1PodSpec } from '@kubernetes/client-node';
import { containersOf } from '../kube/workloads.ts';

/** What Pod Security's `baseline` lets a container add. */
const CAPABILITIES =
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT'.split(
    ' ',
  );

export const SHARED_NODES = "A preview shares its node with others, so it can't have that";

export function isAllowedCapability(name: string): boolean {
  return CAPABILITIES.includes(name);
}

/** The first thing that a pod asks of its node, which the namespace would refuse only once the pod is made. */
export function demandOnNode(pod: V1PodSpec): string | undefined {
  const shared = (['hostNetwork', 'hostPID', 'hostIPC'] as const).find((key) => pod[key]);
  if (shared) return `sets ${shared}`;
  const mounted = pod.volumes?.find(({ hostPath }) => hostPath)?.hostPath;
  if (mounted) return `mounts the node's ${mounted.path}`;
  for (const { name, securityContext } of containersOf(pod)) {
    if (securityContext?.privileged) return `runs ${name} as privileged`;
    const capability = securityContext?.capabilities?.add?.find((one) => !isAllowedCapability(one));
    if (capability) return `gives ${name} the capability ${capability}`;
  }
  return undefined;
}

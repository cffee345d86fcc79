import type { V1PodSpec } from '@kubernetes/client-node';
import { containersOf } from '../kube/workloads.ts';

/** What Pod Security's `baseline` lets a container add. */
const CAPABILITIES =
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT'.split(
    ' ',
  );

/** The sysctls that it lets a pod set. */
const SYSCTLS =
  /^(kernel\.shm_rmid_forced|net\.ipv4\.(ip_(local_(port_range|reserved_ports)|unprivileged_port_start)|ping_group_range|tcp_(syncookies|fin_timeout|keepalive_(time|intvl|probes)|[rw]mem)))$/;

export const SHARED_NODES = "A preview shares its node with others, so it can't have that";

export function isAllowedCapability(name: string): boolean {
  return CAPABILITIES.includes(name);
}

export interface NodeDemand {
  /** Follows the pod's name in a sentence. */
  description: string;
  /** The key or the word in the pod's YAML that makes it. */
  field: string;
}

/** What a pod asks of its node beyond Pod Security's `baseline`. The namespace would refuse it only once the pod is made. */
export function demandsOnNode(pod: V1PodSpec): NodeDemand[] {
  const demands: NodeDemand[] = [];
  const add = (field: string, description: string): void => void demands.push({ field, description });
  for (const key of ['hostNetwork', 'hostPID', 'hostIPC'] as const) if (pod[key]) add(key, `sets ${key}`);
  const mounted = (pod.volumes ?? []).flatMap(({ hostPath }) => (hostPath ? [hostPath.path] : []));
  if (mounted.length) add('hostPath', `mounts the node's ${mounted.join(', ')}`);
  for (const { name } of pod.securityContext?.sysctls ?? [])
    if (!SYSCTLS.test(name)) add(name, `sets the sysctl ${name}`);
  const contexts = [pod, ...containersOf(pod)].map(({ securityContext }) => securityContext);
  if (contexts.some((one) => [one?.seccompProfile?.type, one?.appArmorProfile?.type].includes('Unconfined')))
    add('Unconfined', 'runs unconfined');
  for (const { name, securityContext } of containersOf(pod)) {
    if (securityContext?.privileged) add('privileged', `runs ${name} as privileged`);
    for (const capability of securityContext?.capabilities?.add ?? [])
      if (!isAllowedCapability(capability)) add(capability, `gives ${name} the capability ${capability}`);
  }
  return demands;
}

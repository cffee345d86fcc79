import type { V1PolicyRule } from '@kubernetes/client-node';

export const READ = ['get', 'list', 'watch'];
export const MANAGE = [...READ, 'create', 'update', 'patch', 'delete'];
export const WRITE = [...MANAGE, 'deletecollection'];

export function rule(group: string, resources: string[], verbs: string[], resourceNames?: string[]): V1PolicyRule {
  return { apiGroups: [group], resources, verbs, ...(resourceNames && { resourceNames }) };
}

/**
 * What an engine may write in its own namespace. With more it could relabel the Namespace, drop the quota or the
 * NetworkPolicy, publish a host or an outside address, or hand itself further rights.
 */
export const WRITABLE: Record<string, string[]> = {
  '': [
    'pods',
    'pods/exec',
    'pods/attach',
    'pods/log',
    'pods/portforward',
    'pods/eviction',
    'configmaps',
    'secrets',
    'events',
    'persistentvolumeclaims',
  ],
  apps: ['deployments', 'deployments/scale', 'statefulsets', 'statefulsets/scale', 'replicasets'],
  batch: ['jobs', 'cronjobs'],
  'coordination.k8s.io': ['leases'],
  'events.k8s.io': ['events'],
};

/** The first right among a Role's rules that could lift the namespace's guards. */
export function unsafeRight(rules: V1PolicyRule[]): string | undefined {
  for (const { apiGroups = [], resources = [], verbs = [] } of rules) {
    const verb = verbs.find((each) => !READ.includes(each));
    // Rules often cross several groups with several resources, and most of those pairs don't exist.
    const isSafe = (resource: string): boolean =>
      apiGroups.every((group) => group === 'extensions' || Object.hasOwn(WRITABLE, group)) &&
      Object.values(WRITABLE).flat().includes(resource);
    const resource = verb && resources.find((each) => !isSafe(each));
    if (resource) return `"${verb}" on "${resource}"`;
  }
  return undefined;
}

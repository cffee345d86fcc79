import type { V1PolicyRule } from '@kubernetes/client-node';

export const READ = ['get', 'list', 'watch'];
export const MANAGE = [...READ, 'create', 'update', 'patch', 'delete'];
export const WRITE = [...MANAGE, 'deletecollection'];

export function rule(group: string, resources: string[], verbs: string[], resourceNames?: string[]): V1PolicyRule {
  return { apiGroups: [group], resources, verbs, ...(resourceNames && { resourceNames }) };
}

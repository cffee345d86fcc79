// Plain objects in the shape of Backstage's `Permission`, so that the core needs none of its packages.

export const PLUGIN_ID = 'slipway';
export const ENVIRONMENT_RESOURCE_TYPE = 'slipway-environment';

export interface EnvironmentPermission {
  type: 'resource';
  name: string;
  attributes: { action: 'read' | 'update' | 'delete' };
  resourceType: typeof ENVIRONMENT_RESOURCE_TYPE;
}

function onEnvironment(name: string, action: EnvironmentPermission['attributes']['action']): EnvironmentPermission {
  const resourceType = ENVIRONMENT_RESOURCE_TYPE;
  return { type: 'resource', name: `slipway.environment.${name}`, attributes: { action }, resourceType };
}

/** A resource's reference is `CLUSTER/NAME`. */
export const slipwayPermissions = {
  /** The list, the detail and the events. */
  read: onEnvironment('read', 'read'),
  /** Logs, the dump, and the log lines in a diagnosis. */
  logs: onEnvironment('logs', 'read'),
  create: { type: 'basic', name: 'slipway.environment.create', attributes: { action: 'create' } },
  /** Sleep, wake, extend, pin, restart and reset. */
  manage: onEnvironment('manage', 'update'),
  delete: onEnvironment('delete', 'delete'),
} as const;

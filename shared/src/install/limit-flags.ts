import type { Settings } from '../config/settings.ts';

export type Limit = keyof Settings['limits'];

export const LIMIT_FLAGS: Record<Limit, string> = {
  environmentsPerRepo: '--max-environments',
  maxTtl: '--max-ttl',
  objects: '--max-objects',
  bytes: '--max-bytes',
  cpu: '--max-cpu',
  memory: '--max-memory',
  storage: '--max-storage',
  pods: '--max-pods',
};

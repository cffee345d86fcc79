import { onCluster } from '../kube/lazily.ts';

export type { DumpFile } from './dump.ts';
export type { EnvironmentHandlers } from './list.ts';

export const list = onCluster(async () => (await import('./list.ts')).list);
export const find = onCluster(async () => (await import('./list.ts')).find);
export const watchEnvironments = onCluster(async () => (await import('./list.ts')).watchEnvironments);
export const status = onCluster(async () => (await import('./status.ts')).status);
export const events = onCluster(async () => (await import('./status.ts')).events);
export const logs = onCluster(async () => (await import('./logs.ts')).logs);
export const dump = onCluster(async () => (await import('./dump.ts')).dump);

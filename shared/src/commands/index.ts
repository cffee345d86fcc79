import { onCluster } from '../kube/lazily.ts';

export type { AbandonRequest } from './abandon.ts';
export type { PlanResult } from './plan.ts';
export type * from './requests.ts';

export const up = onCluster(async () => (await import('./up.ts')).up);
export const plan = onCluster(async () => (await import('./plan.ts')).plan);
export const platforms = onCluster(async () => (await import('./cluster-facts.ts')).platforms);
export const down = onCluster(async () => (await import('./down.ts')).down);
export const abandon = onCluster(async () => (await import('./abandon.ts')).abandon);
export const gc = onCluster(async () => (await import('./gc.ts')).gc);
export const extend = onCluster(async () => (await import('./lifetime.ts')).extend);
export const pin = onCluster(async () => (await import('./lifetime.ts')).pin);
export const sleep = onCluster(async () => (await import('./sleep.ts')).sleep);
export const wake = onCluster(async () => (await import('./sleep.ts')).wake);
export const restart = onCluster(async () => (await import('./sleep.ts')).restart);

import { onCluster, unmasked } from '../kube/lazily.ts';

export type { Forwarding, ForwardRequest } from '../commands/forward.ts';
export type { ExposureOptions } from '../install/routing/resolve.ts';
export type { ExposureSettings } from '../config/exposure-settings.ts';

export const forward = onCluster(async () => (await import('../commands/forward.ts')).forward);
export const forwardToRouter = onCluster(async () => (await import('../commands/forward.ts')).forwardToRouter);
export const accessToken = unmasked(async () => (await import('../commands/token.ts')).accessToken);

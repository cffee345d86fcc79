import { lazily } from '../kube/lazily.ts';

export type { CredentialOptions } from './credential.ts';
export { type Limit, LIMIT_FLAGS } from './limit-flags.ts';
export type { InstallOptions } from './options.ts';

export const install = lazily(async () => (await import('./install.ts')).install);
export const planInstallation = lazily(async () => (await import('./install.ts')).planInstallation);
export const issueCredential = lazily(async () => (await import('./credential.ts')).issueCredential);
export const uninstall = lazily(async () => (await import('./uninstall.ts')).uninstall);

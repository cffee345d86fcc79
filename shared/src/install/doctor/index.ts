import { onCluster } from '../../kube/lazily.ts';

export type { Finding } from './finding.ts';

export const doctor = onCluster(async () => (await import('./doctor.ts')).doctor);

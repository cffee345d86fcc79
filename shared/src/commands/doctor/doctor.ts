import { attempt, checkCluster } from '../../install/doctor/doctor.ts';
import { isDeployer } from '../../install/confinement.ts';
import { type Finding, warning } from '../../install/doctor/finding.ts';
import { type Cluster, under } from '../../kube/cluster.ts';
import { deployerName } from '../../kube/installation.ts';
import type { Operation } from '../requests.ts';
import { runCanary } from './canary.ts';
import { dryRun } from './dry-run.ts';

export interface DoctorRequest extends Operation {
  /** Also deploy a small preview, and try it. */
  canary?: boolean;
}

/** Checks all that previews depend on, and leaves nothing behind. Each finding that isn't fine comes with its fix. */
export async function doctor(cluster: Cluster, request: DoctorRequest = {}): Promise<Finding[]> {
  const { findings, settings, user } = await checkCluster(cluster);
  if (!settings) return findings;

  // An administrator's own rights would hide what CI runs into.
  const deployer = deployerName(cluster.systemNamespace);
  const impersonated = user === deployer ? undefined : cluster.impersonating(deployer);
  try {
    const confined = under(impersonated ?? cluster, cluster.client.signal);
    if (impersonated && !(await isDeployer(confined))) {
      const fix = 'Run `slipway doctor` with the kubeconfig that `slipway kubeconfig` prints.';
      const message = 'Not tried: this credential, or a proxy on its way, may not act as the confined one.';
      return [...findings, { check: 'dry-run', ...warning(message, fix) }];
    }
    const hasStorage = findings.some(({ check, level }) => check === 'storage' && level === 'ok');
    const trial = { ...request, settings, hasStorage };
    const tried = await attempt(
      'dry-run',
      () => dryRun(confined, trial),
      'Put that right, and run `slipway doctor` again.',
    );
    const isWorthACanary = request.canary && tried.every(({ level }) => level !== 'problem');
    return [
      ...findings,
      ...tried,
      ...(isWorthACanary ? await attempt('canary', () => runCanary(confined, trial)) : []),
    ];
  } finally {
    await impersonated?.close();
  }
}

import { messageOf, SlipwayError } from '../../model/errors.ts';
import { checkRouting } from './routing.ts';
import type { Settings } from '../../config/settings.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { hasCode } from '../../kube/errors.ts';
import { findSettings } from '../../state/settings.ts';
import { checkAccess, checkConfinement, checkRights } from './access.ts';
import { signedInAs } from '../confinement.ts';
import { checkEnvironments, checkNodes, checkPlatforms, checkStorage } from './capacity.ts';
import { type Finding, ok, problem, type Verdict } from './finding.ts';
import { checkGate } from './gate.ts';

const USE_CONFINED =
  'Use the kubeconfig that `slipway kubeconfig` prints, or have an administrator repeat `slipway install`.';

export interface ClusterCheck {
  findings: Finding[];
  /** Both are absent if the cluster or the installation could not be read. */
  settings?: Settings;
  user?: string;
}

/** Makes a finding of a check's result, or of the error that kept it from one. */
export async function attempt(
  check: string,
  look: () => Promise<Verdict | Finding[]>,
  fix = 'Try again.',
): Promise<Finding[]> {
  try {
    const found = await look();
    return Array.isArray(found) ? found : [{ check, ...found }];
  } catch (error) {
    if (!(error instanceof SlipwayError)) throw error;
    return [{ check, ...problem(messageOf(error), hasCode(error, 401, 403) ? USE_CONFINED : fix) }];
  }
}

/** The checks of `doctor` that only read. */
export async function checkCluster(cluster: Cluster): Promise<ClusterCheck> {
  const { client, systemNamespace } = cluster;
  const user = signedInAs(client);
  const access = await attempt(
    'access',
    async () => checkAccess(client, await user),
    'See that `kubectl get namespaces` works with the same KUBECONFIG and --context.',
  );
  if (access[0]?.level === 'problem') return { findings: access };

  const reading = findSettings(cluster);
  const installation = attempt(
    'installation',
    async () => {
      const found = await reading;
      return found
        ? ok(`Installed in ${systemNamespace}, for hosts under ${found.exposure.domain}.`)
        : problem(`Slipway is not installed in ${systemNamespace}.`, 'Run `slipway install --domain DOMAIN`.');
    },
    'Upgrade Slipway if it is the older one; else run `slipway uninstall`, then `slipway install`.',
  );
  const settings = await reading.catch(() => undefined);
  const rest = await Promise.all([
    installation,
    settings ? attempt('rights', () => checkRights(cluster, settings)) : [],
    settings ? attempt('confinement', async () => checkConfinement(cluster, settings, await user)) : [],
    settings ? attempt('platform', () => checkPlatforms(client, settings)) : [],
    attempt('nodes', () => checkNodes(client, settings)),
    attempt('storage', () => checkStorage(client, settings)),
    settings ? attempt('exposure', () => checkRouting(cluster, settings)) : [],
    settings?.gate ? attempt('gate', () => checkGate(cluster, settings)) : [],
    settings ? attempt('environments', () => checkEnvironments(cluster)) : [],
  ]);
  return { findings: [...access, ...rest.flat()], settings, user: await user };
}

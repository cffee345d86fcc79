import { bundle } from '../../scripts/bundle.ts';
import { startCluster } from '../cluster/lifecycle.ts';
import { installSlipway } from '../harness/slipway.ts';

export default async function setUp() {
  const [wasStarted] = await Promise.all([startCluster(), bundle('cli')]);
  globalThis.clusterWasStartedForTests = wasStarted;
  await installSlipway('slipway-system');
}

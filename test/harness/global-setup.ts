import { bundle } from '../../scripts/bundle.ts';
import { startCluster, stopCluster } from '../cluster/lifecycle.ts';
import { installSlipway } from './slipway.ts';

/** A cluster that was already running is someone's, and stays. */
export default async function setup(): Promise<(() => Promise<void>) | undefined> {
  const [isOurs] = await Promise.all([startCluster(), bundle('cli')]);
  await installSlipway('slipway-system');
  return isOurs ? stopCluster : undefined;
}

import { stopCluster } from '../cluster/lifecycle.ts';

/** A cluster that was already running is someone's, and stays. */
export default async function tearDown() {
  if (globalThis.clusterWasStartedForTests) await stopCluster();
}

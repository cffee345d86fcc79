import setUp from '../harness/global-setup.ts';

export default async function startCluster() {
  globalThis.stopClusterAfterTests = await setUp();
}

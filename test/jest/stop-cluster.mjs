export default async function stopCluster() {
  await globalThis.stopClusterAfterTests?.();
}

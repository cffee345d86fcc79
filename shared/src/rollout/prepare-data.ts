import { retainClaims } from './claims.ts';
import type { DeployContext } from './deploy-context.ts';
import { discardData, finishDiscarding } from './discard-data.ts';

/** Gets the volumes ready for a rollout. Returns the jobs that it must run although they have run before. */
export async function prepareData(deploy: DeployContext): Promise<{ rerun?: string[] }> {
  const { cluster, locked, revision, reset, resetReason, stateBefore } = deploy;
  const { good, failed } = stateBefore;
  await retainClaims(cluster.client, [good, failed]);
  await finishDiscarding(cluster.client, locked);
  if (!reset) return {};

  const engines = reset === true ? undefined : reset;
  await locked.saveRecord({ data: { at: new Date().toISOString(), reset: { engines, reason: resetReason } } });
  return {
    rerun: await discardData(cluster.client, locked, reset, { last: failed ?? good ?? revision, next: revision }),
  };
}

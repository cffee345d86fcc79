import type { LoggerService } from '@backstage/backend-plugin-api';
import { abandon, messageOf } from '@slipway/core';
import type { Fleet } from '../clusters/fleet.ts';
import type { Repositories } from './repositories.ts';
import type { LaunchStore } from './store.ts';

export const INTERRUPTED = 'The Backstage backend stopped during this launch. Launch it again.';

interface Dependencies {
  fleet: Fleet;
  launches: LaunchStore;
  logger: LoggerService;
  repositories: Repositories;
}

/** Ends the launches of a replica that was killed. Every step can be repeated, so replicas need no turns. */
export async function recoverLaunches({ fleet, launches, logger, repositories }: Dependencies): Promise<void> {
  await Promise.all(
    (await launches.orphans()).map(async (launch) => {
      let { created } = launch;
      try {
        const { cluster } = fleet.mirror(launch.cluster);
        const aftermath = await abandon(cluster, launch.name, { runId: launch.id, keepOnFailure: 'first-deploy' });
        created ||= Boolean(aftermath?.environment);
      } catch (error) {
        logger.warn(`${launch.name} is left for the sweep to mark as failed: ${messageOf(error)}`);
      }
      await launches.save({ ...launch, created, state: 'failed', error: INTERRUPTED });
      await repositories.removeCheckout(launch.id);
    }),
  );
  await launches.forgetOld();
}

import { GateSite } from '../../fixtures/gate/site.ts';
import { measureFleet } from '../gate/fleet.ts';
import { measureRaces, measureWake } from '../gate/wake.ts';
import type { Options } from '../rig/options.ts';

export default async function gate({ runs, small }: Options): Promise<void> {
  const site = new GateSite();
  await site.install('--sleep-after', '1h', '--max-environments', '2000');
  try {
    const twelve = await measureWake(site, small ? 3 : 12, runs);
    await measureRaces(site, runs);
    await measureFleet(site, twelve, small ? { deployed: 3, total: 20 } : { deployed: 100, total: 1000 });
  } finally {
    // The suite has a cluster of its own, which goes with all that is on it.
    await site.admin.close();
  }
}

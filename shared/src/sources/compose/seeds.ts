import type { Engine } from '../../config/engine.ts';
import type { Translation } from './translation.ts';

const SEEDS = /(^|[^a-z])(seed(s|er|ers|ing)?|fixtures?|populate|load-?data|(sample|demo|test)[-_]?data)([^a-z]|$)/i;
const MIGRATES = /migrat|flyway|liquibase|alembic|dbmate|db:(setup|prepare)|db push/i;

/** A job that only seeds would double its rows on every push. One that also migrates has to run when it changes. */
export function runsOf({ name, service, note }: Translation): Engine['runs'] {
  const stated = service['x-slipway']?.runs;
  if (stated) return stated;
  const words = [name, ...(service.entrypoint?.words ?? []), ...(service.command?.words ?? [])].join(' ');
  if (!SEEDS.test(words) || MIGRATES.test(words)) return undefined;
  note(
    'it looks like a seed, so it runs once for the life of the data. To run it whenever it changes, give it "x-slipway: { runs: on-change }".',
  );
  return 'once';
}

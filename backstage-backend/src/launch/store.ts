import type { Launch } from '@slipway/core/browser';
import type { Knex } from '../database.ts';

const TABLE = 'launches';
export const HEARTBEAT_EVERY = 3_000;
/** As long as the Lease of a dead run lasts. */
const SILENT_FOR = 15_000;
const KEPT_FOR = 24 * 60 * 60_000;

interface Row {
  id: string;
  owner: string;
  state: Launch['state'];
  /** Milliseconds since 1970. */
  seen_at: number;
  launch: string;
  /** Asks the replica that runs it to stop. */
  cancelled: boolean;
  attempt: number;
  config: string | null;
}

/** One replica's try at a launch, with all that it takes to run it. */
export interface Attempt {
  launch: Launch;
  owner: string;
  /** The component's config file, if it names one. */
  config?: string;
  /** It rises when a replica takes the launch over, and only the latest attempt may write. */
  number: number;
}

/** Launches, in Backstage's database: one can fail before the cluster holds anything of it, and any replica may be asked. */
export class LaunchStore {
  readonly #knex: Knex;

  constructor(knex: Knex) {
    this.#knex = knex;
  }

  /** `check` gets the owner's running launches, and throws to refuse this one. Replicas take turns at it. */
  async add({ launch, owner, config }: Attempt, check: (running: Launch[]) => void): Promise<void> {
    await this.#knex.transaction(async (transaction) => {
      await takeTurn(transaction);
      const running = await transaction<Row>(TABLE).where({ owner, state: 'running' });
      check(running.map(launchOf));
      await transaction<Row>(TABLE).insert({ id: launch.id, owner, config: config ?? null, ...columnsOf(launch) });
    });
  }

  /** Also a sign of life. Tells whether the attempt should go on. */
  async save({ launch, number }: Attempt): Promise<'wanted' | 'cancelled' | 'taken-over'> {
    const own = { id: launch.id, attempt: number };
    await this.#knex<Row>(TABLE).where(own).update(columnsOf(launch));
    const row = await this.#knex<Row>(TABLE).where(own).first('cancelled');
    if (!row) return 'taken-over';
    return row.cancelled ? 'cancelled' : 'wanted';
  }

  /** Makes an orphan of it now, so that no replica has to wait out its silence. */
  async release({ launch, number }: Attempt): Promise<void> {
    await this.#knex<Row>(TABLE)
      .where({ id: launch.id, attempt: number })
      .update({ seen_at: Date.now() - SILENT_FOR });
  }

  /** Takes over the launches whose replica has gone silent. Of replicas that try at once, one gets each. */
  async adoptOrphans(): Promise<(Attempt & { silentSince: number })[]> {
    const silent = ['seen_at', '<=', Date.now() - SILENT_FOR] as const;
    const orphans = await this.#knex<Row>(TABLE)
      .where({ state: 'running' })
      .where(...silent);
    const adopting = orphans.map(async (row) => {
      const { id, owner, config, attempt } = row;
      const isWon = await this.#knex<Row>(TABLE)
        .where({ id, attempt, state: 'running' })
        .where(...silent)
        .update({ attempt: attempt + 1, seen_at: Date.now() });
      const adopted = { launch: launchOf(row), owner, config: config ?? undefined, number: attempt + 1 };
      return isWon ? [{ ...adopted, silentSince: Number(row.seen_at) }] : [];
    });
    return (await Promise.all(adopting)).flat();
  }

  /** Whether that attempt has ended. Undefined for a launch that this database doesn't know. */
  async isOver(id: string, number: number): Promise<boolean | undefined> {
    const row = await this.#knex<Row>(TABLE).where({ id }).first('state', 'attempt');
    return row && (row.state !== 'running' || row.attempt > number);
  }

  async remove(...ids: string[]): Promise<void> {
    await this.#knex<Row>(TABLE).whereIn('id', ids).delete();
  }

  async cancel(id: string): Promise<void> {
    await this.#knex<Row>(TABLE).where({ id }).update({ cancelled: true });
  }

  /** Newest first. */
  async all(owner: string): Promise<Launch[]> {
    return (await this.#knex<Row>(TABLE).where({ owner }).orderBy('position', 'desc')).map(launchOf);
  }

  async read(id: string, owner: string): Promise<Launch | undefined> {
    const row = await this.#knex<Row>(TABLE).where({ id, owner }).first();
    return row && launchOf(row);
  }

  async forgetOld(): Promise<void> {
    await this.#knex<Row>(TABLE)
      .whereNot({ state: 'running' })
      .where('seen_at', '<', Date.now() - KEPT_FOR)
      .delete();
  }
}

/** Writing the one row of this table locks it until the transaction ends, in every database that Backstage supports. */
async function takeTurn(transaction: Knex): Promise<void> {
  await transaction('launch_turn').update({ taken_at: Date.now() });
}

function columnsOf(launch: Launch): Pick<Row, 'state' | 'seen_at' | 'launch'> {
  return { state: launch.state, seen_at: Date.now(), launch: JSON.stringify(launch) };
}

function launchOf(row: Row): Launch {
  return JSON.parse(row.launch) as Launch;
}

import type { DatabaseService } from '@backstage/backend-plugin-api';
import type { Launch } from '@slipway/core/browser';

type Knex = Awaited<ReturnType<DatabaseService['getClient']>>;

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
}

const migrations = {
  '1-launches': {
    up: (knex: Knex) =>
      knex.schema.createTable(TABLE, (table) => {
        table.increments('position');
        table.string('id').notNullable().unique();
        table.string('owner').notNullable();
        table.string('state').notNullable();
        table.bigInteger('seen_at').notNullable();
        table.text('launch', 'mediumtext').notNullable();
      }),
    down: (knex: Knex) => knex.schema.dropTable(TABLE),
  },
  '2-cancelled': {
    up: (knex: Knex) =>
      knex.schema.alterTable(TABLE, (table) => void table.boolean('cancelled').notNullable().defaultTo(false)),
    down: (knex: Knex) => knex.schema.alterTable(TABLE, (table) => void table.dropColumn('cancelled')),
  },
};

/**
 * The progress of launches, in Backstage's database: a launch can fail before the cluster holds anything of it, and
 * any replica may be asked about it. Environments themselves are stored in the cluster alone.
 */
export class LaunchStore {
  readonly #knex: Knex;

  private constructor(knex: Knex) {
    this.#knex = knex;
  }

  static async open(database: DatabaseService): Promise<LaunchStore> {
    const knex = await database.getClient();
    if (!database.migrations?.skip) {
      const migrationSource = {
        getMigrations: async () => Object.keys(migrations),
        getMigrationName: (name: string) => name,
        getMigration: async (name: keyof typeof migrations) => migrations[name],
      };
      await knex.migrate.latest({ migrationSource });
    }
    return new LaunchStore(knex);
  }

  async add(launch: Launch, owner: string): Promise<void> {
    await this.#knex<Row>(TABLE).insert({ id: launch.id, owner, ...columnsOf(launch) });
  }

  /** Also a sign of life. */
  async save(launch: Launch): Promise<void> {
    await this.#knex<Row>(TABLE).where({ id: launch.id }).update(columnsOf(launch));
  }

  async remove(...ids: string[]): Promise<void> {
    await this.#knex<Row>(TABLE).whereIn('id', ids).delete();
  }

  async cancel(id: string): Promise<void> {
    await this.#knex<Row>(TABLE).where({ id }).update({ cancelled: true });
  }

  async isCancelled(id: string): Promise<boolean> {
    return Boolean(await this.#knex<Row>(TABLE).where({ id, cancelled: true }).first('id'));
  }

  /** Newest first. */
  async all(owner: string): Promise<Launch[]> {
    return (await this.#knex<Row>(TABLE).where({ owner }).orderBy('position', 'desc')).map(launchOf);
  }

  async read(id: string, owner: string): Promise<Launch | undefined> {
    const row = await this.#knex<Row>(TABLE).where({ id, owner }).first();
    return row && launchOf(row);
  }

  /** In the order in which they were added. */
  async running(owner: string): Promise<Launch[]> {
    return (await this.#knex<Row>(TABLE).where({ owner, state: 'running' }).orderBy('position')).map(launchOf);
  }

  /** Those whose replica has gone silent. */
  async orphans(): Promise<Launch[]> {
    const running = this.#knex<Row>(TABLE).where({ state: 'running' });
    return (await running.where('seen_at', '<', Date.now() - SILENT_FOR)).map(launchOf);
  }

  async forgetOld(): Promise<void> {
    await this.#knex<Row>(TABLE)
      .whereNot({ state: 'running' })
      .where('seen_at', '<', Date.now() - KEPT_FOR)
      .delete();
  }
}

function columnsOf(launch: Launch): Omit<Row, 'id' | 'owner' | 'cancelled'> {
  return { state: launch.state, seen_at: Date.now(), launch: JSON.stringify(launch) };
}

function launchOf(row: Row): Launch {
  return JSON.parse(row.launch) as Launch;
}

import type { DatabaseService } from '@backstage/backend-plugin-api';

export type Knex = Awaited<ReturnType<DatabaseService['getClient']>>;

const migrations = {
  '1-launches': {
    up: (knex: Knex) =>
      knex.schema.createTable('launches', (table) => {
        table.increments('position');
        table.string('id').notNullable().unique();
        table.string('owner').notNullable();
        table.string('state').notNullable();
        table.bigInteger('seen_at').notNullable();
        table.text('launch', 'mediumtext').notNullable();
      }),
    down: (knex: Knex) => knex.schema.dropTable('launches'),
  },
  '2-cancelled': {
    up: (knex: Knex) =>
      knex.schema.alterTable('launches', (table) => void table.boolean('cancelled').notNullable().defaultTo(false)),
    down: (knex: Knex) => knex.schema.alterTable('launches', (table) => void table.dropColumn('cancelled')),
  },
  '3-attempts': {
    up: (knex: Knex) =>
      knex.schema.alterTable('launches', (table) => {
        table.integer('attempt').notNullable().defaultTo(1);
        table.text('config');
      }),
    down: (knex: Knex) => knex.schema.alterTable('launches', (table) => void table.dropColumns('attempt', 'config')),
  },
  '4-removals': {
    up: (knex: Knex) =>
      knex.schema.createTable('removals', (table) => {
        table.string('cluster', 63).notNullable();
        table.string('name', 63).notNullable();
        table.bigInteger('removed_at').notNullable();
        table.text('environment', 'mediumtext').notNullable();
        table.primary(['cluster', 'name']);
      }),
    down: (knex: Knex) => knex.schema.dropTable('removals'),
  },
  '5-launch-turn': {
    async up(knex: Knex) {
      await knex.schema.createTable('launch_turn', (table) => void table.bigInteger('taken_at').notNullable());
      await knex('launch_turn').insert({ taken_at: 0 });
    },
    down: (knex: Knex) => knex.schema.dropTable('launch_turn'),
  },
};

/** Backstage's database holds only what the cluster can't: launches, and environments that are gone. */
export async function openDatabase(database: DatabaseService): Promise<Knex> {
  const knex = await database.getClient();
  if (database.migrations?.skip) return knex;
  const migrationSource = {
    getMigrations: async () => Object.keys(migrations),
    getMigrationName: (name: string) => name,
    getMigration: async (name: keyof typeof migrations) => migrations[name],
  };
  await knex.migrate.latest({ migrationSource });
  return knex;
}

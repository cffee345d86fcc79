import type { LoggerService } from '@backstage/backend-plugin-api';
import { messageOf } from '@slipway/core';
import { type Environment, listedNameOf, type Removal } from '@slipway/core/browser';
import type { Knex } from '../database.ts';
import type { Fleet, Placed } from './fleet.ts';

const TABLE = 'removals';
const KEPT_FOR = 7 * 24 * 60 * 60_000;

interface Row {
  cluster: string;
  name: string;
  /** Milliseconds since 1970. */
  removed_at: number;
  environment: string;
}

type StoredRemoval = Omit<Removal, 'environment'> & { environment: Environment };

/** The environments that are gone, as they last stood, so that a link to one can say what became of it. */
export class Removals {
  readonly #knex: Knex;

  constructor(knex: Knex) {
    this.#knex = knex;
  }

  /** Every replica writes what it sees. Each sees the same last state, so they need no turns. */
  async follow(fleet: Fleet, logger: LoggerService, signal: AbortSignal): Promise<void> {
    try {
      for await (const [change] of fleet.changes(signal)) {
        if (!change || !(change.deleted || change.environment.status === 'terminating')) continue;
        await this.#add(change).catch((error: unknown) => {
          logger.warn(`The removal of ${change.environment.name} could not be stored: ${messageOf(error)}`);
        });
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  async find(cluster: string, name: string): Promise<StoredRemoval | undefined> {
    const row = await this.#knex<Row>(TABLE).where({ cluster, name }).first();
    if (!row) return undefined;
    const environment = JSON.parse(row.environment) as Environment;
    // PostgreSQL gives a big integer as text.
    const at = Number(row.removed_at);
    return { at: new Date(at).toISOString(), reason: reasonOf(environment, at), environment };
  }

  async forgetOld(): Promise<void> {
    await this.#knex<Row>(TABLE)
      .where('removed_at', '<', Date.now() - KEPT_FOR)
      .delete();
  }

  async #add({ cluster, environment }: Placed): Promise<void> {
    const row = { cluster, name: environment.name, removed_at: Date.now(), environment: JSON.stringify(environment) };
    await this.#knex<Row>(TABLE).insert(row).onConflict(['cluster', 'name']).merge();
  }
}

/** The portal keeps its own launches when they fail, so somebody chose to delete such a one. */
function reasonOf({ expiresAt, lastDeploy, via }: Environment, removedAt: number): Removal['reason'] {
  if (expiresAt && Date.parse(expiresAt) <= removedAt) return 'expired';
  return lastDeploy === 'failed' && via !== 'portal' ? 'failed' : 'deleted';
}

export function describeRemoval({ reason, environment: { identity, commit } }: StoredRemoval): string {
  const name = listedNameOf(identity);
  if (reason === 'failed') {
    const where = identity.pr
      ? `The pull request says why${commit.url ? `: ${commit.url}` : '.'}`
      : "Its run's log says why.";
    return `The deploy of ${name} failed, and the environment was removed. ${where}`;
  }
  const next = identity.pr
    ? 'While the pull request is open, a push brings it back.'
    : 'Launch it again if you need it.';
  return `${name} ${reason === 'expired' ? 'has expired' : 'was deleted'}. ${next}`;
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { LoggerService } from '@backstage/backend-plugin-api';
import { type Cluster, messageOf, SlipwayError, under, watchEnvironments } from '@slipway/core';
import type { ClusterHealth, Environment } from '@slipway/core/browser';
import { inPortalTerms } from '../wording/advice.ts';

const RETRY_AFTER = 5_000;
const READ_WITHIN = 30_000;
const NEXT_STEP = "Try again in a minute, and tell the portal's administrators if it lasts.";

/** One environment's change, or none when anything may have changed. */
export type Change = { cluster: string; environment: Environment; deleted: boolean } | undefined;

/** One cluster's environments, in memory and kept current by a watch. */
export class Mirror {
  readonly name: string;
  readonly cluster: Cluster;
  health: ClusterHealth;
  environments = new Map<string, Environment>();

  constructor(name: string, cluster: Cluster) {
    this.name = name;
    this.cluster = cluster;
    this.health = { name, state: 'connecting' };
  }

  /** Refuses at once what would only wait out the core's retries. */
  requireReachable(): void {
    const { state, message } = this.health;
    if (state === 'unreachable')
      throw new SlipwayError(`The cluster ${this.name} can't be used now. ${message} ${NEXT_STEP}`);
  }

  /** Asks the cluster itself, for somebody who is waiting. */
  async read<T>(ask: (cluster: Cluster) => Promise<T>): Promise<T> {
    this.requireReachable();
    const signal = AbortSignal.timeout(READ_WITHIN);
    return ask(under(this.cluster, signal)).catch((error: unknown) => {
      if (!signal.aborted) throw error;
      throw new SlipwayError(`The cluster ${this.name} did not answer within ${READ_WITHIN / 1000} s. ${NEXT_STEP}`);
    });
  }

  /** Never gives up on the cluster, and ends when the signal aborts. */
  async follow(announce: (change: Change) => void, logger: LoggerService, signal: AbortSignal): Promise<void> {
    const { name } = this;
    const onList = (all: Environment[]): void => {
      const before = this.environments;
      this.environments = new Map(all.map((environment) => [environment.name, environment]));
      for (const environment of before.values())
        if (!this.environments.has(environment.name)) announce({ cluster: name, environment, deleted: true });
      this.health = { name, state: 'connected' };
      announce(undefined);
    };
    const onChange = (environment: Environment, deleted: boolean): void => {
      if (deleted) this.environments.delete(environment.name);
      else this.environments.set(environment.name, environment);
      announce({ cluster: name, environment, deleted });
    };
    while (!signal.aborted) {
      try {
        await watchEnvironments(this.cluster, { onList, onChange }, signal);
      } catch (error) {
        const message = inPortalTerms(messageOf(error));
        if (message !== this.health.message) {
          logger.warn(`The cluster ${name} can't be watched: ${messageOf(error)}`);
          this.health = { name, state: 'unreachable', message };
          announce(undefined);
        }
        await sleep(RETRY_AFTER, undefined, { signal }).catch(() => {});
      }
    }
  }
}

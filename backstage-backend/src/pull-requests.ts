import { setTimeout as sleep } from 'node:timers/promises';
import type { LoggerService } from '@backstage/backend-plugin-api';
import { messageOf, updatePullRequest } from '@slipway/core';
import type { Environment } from '@slipway/core/browser';
import type { Background } from './background.ts';
import type { Fleet, Placed } from './clusters/fleet.ts';
import type { GitHub } from './github.ts';

const TRIES = 5;
const TRY_AGAIN_AFTER = 60_000;

interface Dependencies {
  background: Background;
  fleet: Fleet;
  github: GitHub;
  logger: LoggerService;
}

/** Keeps a pull request's comment and deployment true after a change in the portal. No reply waits for GitHub. */
export class PullRequests {
  readonly #with: Dependencies;
  /** The last write for each environment. The next one waits for it, so that an older state never lands last. */
  readonly #writes = new Map<string, Promise<unknown>>();

  constructor(dependencies: Dependencies) {
    this.#with = dependencies;
  }

  /** `removed` is the sentence that says why the environment is gone. */
  update(placed: Placed, removed?: string): void {
    if (placed.environment.identity.pr)
      void this.#with.background.run((signal) => this.#persist(placed, removed, signal));
  }

  /** Outlasts a rate limit or an outage. Once an environment is deleted, no sweep would correct its comment. */
  async #persist({ cluster, environment }: Placed, removed: string | undefined, signal: AbortSignal): Promise<void> {
    const { fleet, github, logger } = this.#with;
    let current: Environment | undefined = environment;
    for (let tries = 1; current; tries++) {
      const warnings = await this.#write(current, removed);
      for (const warning of warnings) logger.warn(`Updating the pull request of ${environment.name}: ${warning}`);
      if (!warnings.length || tries === TRIES) return;
      const retryAt = (await github.limitedUntil(environment.identity.repo)) ?? Date.now() + TRY_AGAIN_AFTER;
      if (!(await sleep(retryAt - Date.now(), true, { signal }).catch(() => false))) return;

      // A run that has deployed it meanwhile has written the comment itself.
      const latest = fleet.mirror(cluster).environments.get(environment.name);
      const isGone = !latest || latest.status === 'terminating';
      if (removed) current = isGone ? environment : undefined;
      else current = isGone || latest.status === 'deploying' ? undefined : latest;
    }
  }

  async #write(environment: Environment, removed?: string): Promise<string[]> {
    const { name, identity } = environment;
    const writing = Promise.resolve(this.#writes.get(name))
      .then(() => this.#with.github.credentials(identity.repo))
      .then((credentials) => (credentials ? updatePullRequest(credentials, environment, { removed }) : []))
      .catch((error: unknown) => [messageOf(error)]);
    this.#writes.set(name, writing);
    const warnings = await writing;
    if (this.#writes.get(name) === writing) this.#writes.delete(name);
    return warnings;
  }
}

import type { AuditorService, LoggerService } from '@backstage/backend-plugin-api';
import * as core from '@slipway/core';
import type { Launch } from '@slipway/core/browser';
import type { Background } from '../background.ts';
import type { Fleet } from '../clusters/fleet.ts';
import { secretsOf, type Settings } from '../settings.ts';
import { buildPolicyOf } from './building.ts';
import { runIdOf } from './checkouts.ts';
import { Journal, type Outcome } from './journal.ts';
import type { Repositories } from './repositories.ts';
import type { Attempt, LaunchStore } from './store.ts';
import { lastGivenVariables } from './variables.ts';

/** A launch that keeps bringing its replica down must not go through them all, again and again. */
const MAX_ATTEMPTS = 4;
/** After longer, nobody is waiting for it, and its user's permissions may have changed. */
const RESUME_WITHIN = 10 * 60_000;

const INTERRUPTED = "The portal's backend stopped during this launch. Launch it again.";
const DELETED = 'The environment was deleted meanwhile. Launch it again if you need it.';
const UNEXPECTED =
  "The portal's backend ran into an error. Launch it again. If that fails too, tell the portal's administrators: the backend's log has the cause.";

interface Dependencies {
  auditor: AuditorService;
  background: Background;
  fleet: Fleet;
  launches: LaunchStore;
  logger: LoggerService;
  repositories: Repositories;
  settings: Settings;
}

/** Carries launches out in the background. One that a restart cuts short is run again, which a deploy allows. */
export class LaunchRunner {
  readonly #with: Dependencies;

  constructor(dependencies: Dependencies) {
    this.#with = dependencies;
  }

  /** With `isHopeless`, it only clears up after the earlier attempts. */
  start(attempt: Attempt, isHopeless = false): void {
    const { background, logger } = this.#with;
    background
      .run((stopping) => this.#run(attempt, isHopeless, stopping))
      .catch((error: Error) => logger.error(`The launch of ${attempt.launch.name} could not be recorded.`, error));
  }

  /** Goes on with the launches of replicas that have stopped or died. */
  async resumeOrphans(): Promise<void> {
    const { background, launches } = this.#with;
    if (background.signal.aborted) return;
    for (const { silentSince, ...attempt } of await launches.adoptOrphans()) {
      const isLate = Date.now() - silentSince > RESUME_WITHIN;
      this.start(attempt, isLate || attempt.number > MAX_ATTEMPTS || !attempt.launch.request);
    }
  }

  async #run(attempt: Attempt, isHopeless: boolean, stopping: AbortSignal): Promise<void> {
    const { launches, logger, auditor } = this.#with;
    const { launch, owner } = attempt;
    const journal = new Journal(attempt, launches, logger);
    const signal = AbortSignal.any([stopping, journal.cancelled, journal.takenOver]);
    let outcome: Outcome = { state: 'failed', error: INTERRUPTED };
    try {
      if (attempt.number > 1) await journal.save();
      signal.throwIfAborted();
      if (!isHopeless) outcome = await this.#deploy(attempt, journal, signal);
    } catch (error) {
      if (signal.aborted && !journal.cancelled.aborted) return journal.handOver();
      outcome = journal.cancelled.aborted ? await this.#withdraw(attempt) : this.#failureOf(launch, error);
    }
    if (outcome.state === 'failed') await this.#abandonEarlier(attempt);
    await journal.close(outcome);
    const meta = { cluster: launch.cluster, name: launch.name, owner };
    const event = await auditor.createEvent({ eventId: 'environment-rollout', severityLevel: 'medium', meta });
    await (outcome.error ? event.fail({ error: new Error(outcome.error.split('\n')[0]) }) : event.success());
  }

  async #deploy(attempt: Attempt, journal: Journal, signal: AbortSignal): Promise<Outcome> {
    const { fleet, repositories, settings } = this.#with;
    const { launch, owner, config, number } = attempt;
    const [identity, { ref = '', vars, ttl }] = [launch.identity!, launch.request!];
    const mirror = fleet.mirror(launch.cluster);
    if (number > 1) {
      journal.record({ type: 'phase', message: "The portal's backend restarted, so the launch begins again" });
      const environment = await mirror.read((cluster) => core.find(cluster, launch.name));
      if (launch.created && (!environment || environment.status === 'terminating'))
        return { state: 'failed', error: DELETED, created: false };
    }

    journal.record({ type: 'phase', message: `Reading ${identity.repo} at ${ref}` });
    const secrets = secretsOf(settings, identity.repo);
    const runId = runIdOf(launch.id, number);
    const wanted = { runId, repo: identity.repo, ref, ownCommitsOnly: Object.keys(secrets).length > 0, signal };
    const result = await repositories.withCheckout(wanted, async ({ isOwnCommit, ...checkout }) =>
      core.up(mirror.cluster, {
        ...{ identity, config, ttl, owner, secrets, signal, runId, ...checkout },
        vars: vars ?? (await lastGivenVariables(mirror, launch.name, owner)),
        // One that is only carried over may have left the repository since.
        refusesUnknownVars: Boolean(vars),
        allowedRemotes: settings.launch.allowedRemotes,
        via: 'portal',
        isFork: async () => !(await isOwnCommit()),
        registry: settings.builds.registry,
        building: buildPolicyOf(settings, { githubHost: repositories.githubHost, repo: identity.repo, isOwnCommit }),
        // The developer has no other way to see why a new environment broke.
        keepOnFailure: 'first-deploy',
        onlyIfOwner: true,
        maxPerOwner: settings.launch.maxPerUser,
        onProgress: (progress) => journal.record(progress),
      }),
    );
    if (result.outcome === 'withdrawn') return { state: 'failed', error: DELETED, created: false };
    if (result.outcome === 'superseded')
      return { state: 'failed', error: "A newer deploy took its place. The environment's page shows that one." };
    const main = core.mainEndpoint(result.environment);
    return { state: 'succeeded', url: main?.protocol === 'http' ? main.url : undefined };
  }

  /** The message is stored in the core's words, which the audit gives to administrators. The API rewords it. */
  #failureOf({ name }: Launch, error: unknown): Outcome {
    if (!(error instanceof core.SlipwayError)) {
      this.#with.logger.error(`The launch of ${name} failed.`, error as Error);
      return { state: 'failed', error: UNEXPECTED };
    }
    if (!(error instanceof core.DiagnosedError)) {
      this.#with.logger.info(`The launch of ${name} was refused: ${error.message}`);
      return { state: 'failed', error: error.message };
    }
    const { diagnosis } = error;
    const aftermath = error instanceof core.RolloutError ? describeAftermath(error.aftermath) : [];
    return { state: 'failed', error: [core.describeDiagnosis(diagnosis), ...aftermath].join('\n'), diagnosis };
  }

  /** Removes an environment that a cancelled launch created. Its pods would otherwise go on to serve. */
  async #withdraw({ launch: { cluster: clusterName, name, startedAt }, owner }: Attempt): Promise<Outcome> {
    try {
      const { cluster } = this.#with.fleet.mirror(clusterName);
      const environment = await core.find(cluster, name);
      const isNew = environment?.owner === owner && Date.parse(environment.createdAt) >= Date.parse(startedAt);
      if (isNew) await core.down(cluster, name);
      return { state: 'failed', error: 'The launch was stopped.', created: Boolean(environment) && !isNew };
    } catch (error) {
      const left = `The launch was stopped, but its environment may be left: ${core.messageOf(error)}`;
      return { state: 'failed', error: `${left} If it is listed, delete it.` };
    }
  }

  /** An attempt that was killed left its deploy half done, and this one may have ended before it got there. */
  async #abandonEarlier({ launch, number }: Attempt): Promise<void> {
    const { fleet, logger } = this.#with;
    try {
      for (let earlier = 1; earlier < number; earlier++) {
        const request = { runId: runIdOf(launch.id, earlier), keepOnFailure: 'first-deploy' } as const;
        await core.abandon(fleet.mirror(launch.cluster).cluster, launch.name, request);
      }
    } catch (error) {
      logger.warn(`${launch.name} is left for the sweep to mark as failed: ${core.messageOf(error)}`);
    }
  }
}

function describeAftermath({ outcome, leftovers }: core.Aftermath): string[] {
  const state =
    outcome === 'rolled-back' ? 'The last good revision is running again.' : 'Its page has its logs and events.';
  return [`${state} Push a fix, and launch again.`, ...leftovers];
}

import { randomUUID } from 'node:crypto';
import type { AuditorService, LoggerService } from '@backstage/backend-plugin-api';
import { parseEntityRef } from '@backstage/catalog-model';
import type { CatalogService } from '@backstage/plugin-catalog-node';
import * as core from '@slipway/core';
import type { Identity, Launch, LaunchRequest } from '@slipway/core/browser';
import type { Caller } from '../access/caller.ts';
import type { Background } from '../background.ts';
import type { Fleet } from '../clusters/fleet.ts';
import type { Settings } from '../settings.ts';
import { explain } from './advice.ts';
import { Journal } from './journal.ts';
import { buildPolicyOf } from './building.ts';
import { INTERRUPTED } from './recovery.ts';
import type { Repositories } from './repositories.ts';
import { repoOf, subjectOf } from './request.ts';
import type { LaunchStore } from './store.ts';

interface Dependencies {
  auditor: AuditorService;
  background: Background;
  catalog: CatalogService;
  fleet: Fleet;
  launches: LaunchStore;
  logger: LoggerService;
  repositories: Repositories;
  settings: Settings;
}

interface Order extends LaunchRequest {
  ref: string;
  owner: string;
  identity: Identity;
  config?: string;
}

type Outcome = Parameters<Journal['close']>[0];

export class Launcher {
  readonly #with: Dependencies;

  constructor(dependencies: Dependencies) {
    this.#with = dependencies;
  }

  /** Refuses what can be refused at once, and leaves the rest running. */
  async start({ ref: owner, credentials }: Caller, request: LaunchRequest): Promise<Launch> {
    const { catalog, fleet, background, repositories } = this.#with;
    const mirror = fleet.mirror(request.cluster);
    mirror.requireReachable();
    if (request.ttl) core.parseDuration(request.ttl, 'The lifetime');
    // As the caller, who can't launch what the catalog hides from them.
    const entity = await catalog.getEntityByRef(entityRefOf(request), { credentials });
    if (!entity) throw new core.NotFoundError(`The catalog has no ${request.entityRef}.`);
    const ref = request.ref ?? (await repositories.defaultBranch(repoOf(entity)));
    const order = { ...request, ref, owner, ...subjectOf(entity, owner, { name: request.name, ref }) };
    const { identity } = order;
    const { name } = core.targetOf(mirror.cluster, identity);
    if (request.ttl && mirror.environments.get(name)?.pinned) {
      throw new core.ConflictError(
        `${identity.name} is pinned, so it has no lifetime. Unpin it on its page, or leave the lifetime at its default.`,
      );
    }
    const launch: Launch = {
      id: randomUUID(),
      state: 'running',
      cluster: mirror.name,
      name,
      identity,
      created: false,
      startedAt: new Date().toISOString(),
      progress: [],
    };
    await this.#enrol(launch, owner);
    background
      .run((signal) => this.#run(launch, order, signal))
      .catch((error: Error) => {
        this.#with.logger.error(`The launch of ${launch.name} could not be recorded.`, error);
      });
    return launch;
  }

  /** Counts after adding, so that of simultaneous launches, on any replicas, the first ones get the room. */
  async #enrol(launch: Launch, owner: string): Promise<void> {
    const { launches, fleet, settings } = this.#with;
    const { maxPerUser } = settings.launch;
    await launches.add(launch, owner);
    const running = (await launches.running(owner)).filter(({ cluster }) => cluster === launch.cluster);
    const others = running.slice(
      0,
      running.findIndex(({ id }) => id === launch.id),
    );
    const existing = [...fleet.mirror(launch.cluster).environments.values()].filter(
      (environment) => environment.owner === owner && environment.status !== 'terminating',
    );
    const taken = new Map([...existing, ...others].map((one) => [one.name, listedNameOf(one)]));
    const isRunning = others.some(({ name }) => name === launch.name);
    if (!isRunning && (taken.has(launch.name) || taken.size < maxPerUser)) return;
    await launches.remove(launch.id);
    if (isRunning)
      throw new core.ConflictError(`${listedNameOf(launch)} is already being launched. Wait for that, or stop it.`);
    throw new core.LimitError(
      `You have reached the limit of ${maxPerUser} environments per user. Delete one first: ${[...taken.values()].join(', ')}.`,
    );
  }

  async #run(launch: Launch, order: Order, stopping: AbortSignal): Promise<void> {
    const { launches, logger, auditor } = this.#with;
    const journal = new Journal(launch, launches, logger);
    const signal = AbortSignal.any([stopping, journal.cancelled]);
    const outcome = await this.#deploy(launch, order, journal, signal).catch(
      async (error: unknown): Promise<Outcome> => {
        if (journal.cancelled.aborted) return this.#withdraw(launch, order.owner);
        if (stopping.aborted) return { state: 'failed', error: INTERRUPTED };
        if (!(error instanceof core.SlipwayError)) logger.error(`The launch of ${launch.name} failed.`, error as Error);
        const diagnosis = error instanceof core.DiagnosedError ? error.diagnosis : undefined;
        return { state: 'failed', error: explain(error), diagnosis };
      },
    );
    await journal.close(outcome);
    const meta = { cluster: launch.cluster, name: launch.name, owner: order.owner };
    const event = await auditor.createEvent({ eventId: 'environment-rollout', severityLevel: 'medium', meta });
    await (outcome.error ? event.fail({ error: new Error(outcome.error.split('\n')[0]) }) : event.success());
  }

  /** Removes an environment that a cancelled launch created. Its pods would otherwise go on to serve. */
  async #withdraw({ cluster: clusterName, name, startedAt }: Launch, owner: string): Promise<Outcome> {
    const { cluster } = this.#with.fleet.mirror(clusterName);
    try {
      const environment = await core.find(cluster, name);
      const isNew = environment?.owner === owner && Date.parse(environment.createdAt) >= Date.parse(startedAt);
      if (isNew) await core.down(cluster, name);
      return { state: 'failed', error: 'The launch was stopped.', created: Boolean(environment) && !isNew };
    } catch (error) {
      return { state: 'failed', error: `The launch was stopped, but its environment may be left: ${explain(error)}` };
    }
  }

  async #deploy(launch: Launch, order: Order, journal: Journal, signal: AbortSignal): Promise<Outcome> {
    const { fleet, repositories, settings } = this.#with;
    const { identity, config, ref, vars, ttl, owner } = order;
    const { repositories: listed, allowedRemotes, maxPerUser } = settings.launch;
    const secrets = listed.find(({ repo }) => repo === identity.repo.toLowerCase())?.secrets ?? {};
    journal.record({ type: 'phase', message: `Reading ${identity.repo} at ${ref}` });
    const ownCommitsOnly = Object.keys(secrets).length > 0;
    const wanted = { launchId: launch.id, repo: identity.repo, ref, ownCommitsOnly, signal };
    const result = await repositories.withCheckout(wanted, ({ isOwnCommit, ...checkout }) =>
      core.up(fleet.mirror(launch.cluster).cluster, {
        ...{ identity, config, vars, ttl, owner, secrets, allowedRemotes, signal, ...checkout },
        via: 'portal',
        isFork: async () => !(await isOwnCommit()),
        registry: settings.builds.registry,
        building: buildPolicyOf(settings, { githubHost: repositories.githubHost, repo: identity.repo, isOwnCommit }),
        runId: launch.id,
        // The developer has no other way to see why a new environment broke.
        keepOnFailure: 'first-deploy',
        onlyIfOwner: true,
        maxPerOwner: maxPerUser,
        onProgress: (progress) => journal.record(progress),
      }),
    );
    if (result.outcome === 'withdrawn') return { state: 'failed', error: 'The environment was deleted meanwhile.' };
    if (result.outcome === 'superseded') return { state: 'failed', error: 'A newer deploy took its place.' };
    const main = core.mainEndpoint(result.environment);
    return { state: 'succeeded', url: main?.protocol === 'http' ? main.url : undefined };
  }
}

function listedNameOf({ name, identity }: Pick<Launch, 'name' | 'identity'>): string {
  return identity?.name ? `${identity.name} of ${identity.repo}` : name;
}

function entityRefOf({ entityRef }: LaunchRequest): ReturnType<typeof parseEntityRef> {
  try {
    return parseEntityRef(entityRef, { defaultKind: 'component' });
  } catch (error) {
    throw new core.InputError(`entityRef: ${core.messageOf(error)}`);
  }
}

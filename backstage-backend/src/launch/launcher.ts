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
import { Journal } from './journal.ts';
import { buildPolicyOf } from './building.ts';
import { INTERRUPTED } from './recovery.ts';
import type { Repositories } from './repositories.ts';
import { subjectOf } from './request.ts';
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
    const { catalog, fleet, background } = this.#with;
    const mirror = fleet.mirror(request.cluster);
    mirror.requireReachable();
    if (request.ttl) core.parseDuration(request.ttl, 'The lifetime');
    // As the caller, who can't launch what the catalog hides from them.
    const entity = await catalog.getEntityByRef(entityRefOf(request), { credentials });
    if (!entity) throw new core.NotFoundError(`The catalog has no ${request.entityRef}.`);
    const order = { ...request, owner, ...subjectOf(entity, owner, request) };
    const launch: Launch = {
      id: randomUUID(),
      state: 'running',
      cluster: mirror.name,
      name: core.targetOf(mirror.cluster, order.identity).name,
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
    const taken = new Set([...existing, ...others].map(({ name }) => name));
    const isRunning = others.some(({ name }) => name === launch.name);
    if (!isRunning && (taken.has(launch.name) || taken.size < maxPerUser)) return;
    await launches.remove(launch.id);
    if (isRunning) throw new core.ConflictError(`${launch.name} is already being launched. Wait until that has ended.`);
    throw new core.LimitError(
      `You have reached the limit of ${maxPerUser} environments per user. Delete one first: ${[...taken].join(', ')}.`,
    );
  }

  async #run(launch: Launch, order: Order, signal: AbortSignal): Promise<void> {
    const { launches, logger, auditor } = this.#with;
    const journal = new Journal(launch, launches, logger);
    const outcome = await this.#deploy(launch, order, journal, signal).catch((error: unknown): Outcome => {
      if (signal.aborted) return { state: 'failed', error: INTERRUPTED };
      if (!(error instanceof core.SlipwayError)) logger.error(`The launch of ${launch.name} failed.`, error as Error);
      const diagnosis = error instanceof core.DiagnosedError ? error.diagnosis : undefined;
      return { state: 'failed', error: explain(error), diagnosis };
    });
    await journal.close(outcome);
    const meta = { cluster: launch.cluster, name: launch.name, owner: order.owner };
    const event = await auditor.createEvent({ eventId: 'environment-rollout', severityLevel: 'medium', meta });
    await (outcome.error ? event.fail({ error: new Error(outcome.error.split('\n')[0]) }) : event.success());
  }

  async #deploy(launch: Launch, order: Order, journal: Journal, signal: AbortSignal): Promise<Outcome> {
    const { fleet, repositories, settings } = this.#with;
    const { identity, config, ref, vars, ttl, owner } = order;
    const { repositories: listed, allowedRemotes, maxPerUser } = settings.launch;
    const secrets = listed.find(({ repo }) => repo === identity.repo.toLowerCase())?.secrets ?? {};
    journal.record({ type: 'phase', message: `Reading ${identity.repo} at ${ref ?? 'its default branch'}` });
    const wanted = { repo: identity.repo, ref, ownCommitsOnly: Object.keys(secrets).length > 0, signal };
    const result = await repositories.withCheckout(wanted, ({ isOwnCommit, ...checkout }) =>
      core.up(fleet.mirror(launch.cluster).cluster, {
        ...{ identity, config, vars, ttl, owner, secrets, allowedRemotes, signal, ...checkout },
        via: 'portal',
        isFork: async () => !(await isOwnCommit()),
        registry: settings.builds.registry,
        building: buildPolicyOf(settings, { githubHost: repositories.githubHost, repo: identity.repo, isOwnCommit }),
        runId: launch.id,
        // The developer has no other way to see why it broke.
        keepOnFailure: true,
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

/** The core's advice names flags and inputs, which a portal's user doesn't have. */
function explain(error: unknown): string {
  const message = core.messageOf(error);
  if (!(error instanceof core.InputError)) return message;
  const advice = {
    '--var ': "In the portal, give it among the launch's variables.",
    '--secret ': 'In the portal, ask an administrator to list it under slipway.launch.repositories.',
  };
  return [message, ...Object.entries(advice).flatMap(([flag, words]) => (message.includes(flag) ? words : []))].join(
    '\n',
  );
}

function entityRefOf({ entityRef }: LaunchRequest): ReturnType<typeof parseEntityRef> {
  try {
    return parseEntityRef(entityRef, { defaultKind: 'component' });
  } catch (error) {
    throw new core.InputError(`entityRef: ${core.messageOf(error)}`);
  }
}

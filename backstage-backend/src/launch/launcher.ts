import { randomUUID } from 'node:crypto';
import { parseEntityRef } from '@backstage/catalog-model';
import type { CatalogService } from '@backstage/plugin-catalog-node';
import * as core from '@slipway/core';
import {
  type Identity,
  type Launch,
  type LaunchFormQuery,
  type LaunchRequest,
  listedNameOf,
} from '@slipway/core/browser';
import type { Caller } from '../access/caller.ts';
import { FieldError } from '../api/input.ts';
import type { Fleet } from '../clusters/fleet.ts';
import type { Mirror } from '../clusters/mirror.ts';
import type { Settings } from '../settings.ts';
import type { Repositories } from './repositories.ts';
import { repoOf, subjectOf } from './request.ts';
import type { LaunchRunner } from './runner.ts';
import type { LaunchStore } from './store.ts';

interface Dependencies {
  catalog: CatalogService;
  fleet: Fleet;
  launches: LaunchStore;
  repositories: Repositories;
  runner: LaunchRunner;
  settings: Settings;
}

/** What a request would deploy, and where. */
export interface Subject {
  mirror: Mirror;
  ref: string;
  identity: Identity;
  name: string;
  config?: string;
}

/** Admits launches: it refuses what can be refused at once, and leaves the rest to the runner. */
export class Launcher {
  readonly #with: Dependencies;

  constructor(dependencies: Dependencies) {
    this.#with = dependencies;
  }

  async subjectOf({ ref: owner, credentials }: Caller, request: LaunchFormQuery): Promise<Subject> {
    const { catalog, fleet, repositories } = this.#with;
    const mirror = fleet.mirror(request.cluster);
    mirror.requireReachable();
    // As the caller, who can't launch what the catalog hides from them.
    const entity = await catalog.getEntityByRef(entityRefOf(request), { credentials });
    if (!entity)
      throw new core.NotFoundError(`The catalog has no ${request.entityRef}. Choose a component that it lists.`);
    const ref = request.ref ?? (await repositories.defaultBranch(repoOf(entity)));
    const { identity, config } = subjectOf(entity, owner, { name: request.name, ref });
    return { mirror, ref, identity, config, name: core.targetOf(mirror.cluster, identity).name };
  }

  async start(caller: Caller, request: LaunchRequest): Promise<Launch> {
    const { launches, runner } = this.#with;
    const { mirror, ref, identity, name, config } = await this.subjectOf(caller, request);
    if (request.ttl && mirror.environments.get(name)?.pinned) {
      throw new core.ConflictError(
        `${name} is pinned, so it has no lifetime. Unpin it on its page, or leave the lifetime at its default.`,
      );
    }
    const launch: Launch = {
      id: randomUUID(),
      state: 'running',
      cluster: mirror.name,
      name,
      identity,
      request: { ...request, ref },
      created: false,
      startedAt: new Date().toISOString(),
      progress: [],
    };
    const attempt = { launch, owner: caller.ref, config, number: 1 };
    await launches.add(attempt, (running) => this.#checkRoom(launch, caller.ref, running));
    runner.start(attempt);
    return launch;
  }

  #checkRoom(launch: Launch, owner: string, running: Launch[]): void {
    const { fleet, settings } = this.#with;
    const { maxPerUser } = settings.launch;
    const { environments } = fleet.mirror(launch.cluster);
    // An error's reply gives an environment its listed name and a link. One that doesn't exist yet can have no link.
    const nameOf = ({ name, identity }: Launch): string =>
      environments.has(name) || !identity ? name : listedNameOf(identity);
    const others = running.filter(({ cluster }) => cluster === launch.cluster);
    if (others.some(({ name }) => name === launch.name))
      throw new core.ConflictError(`${nameOf(launch)} is already being launched. Wait for that, or stop it.`);

    const existing = [...environments.values()].filter((one) => one.owner === owner && one.status !== 'terminating');
    const taken = new Set([...existing.map(({ name }) => name), ...others.map(nameOf)]);
    if (taken.has(launch.name) || taken.size < maxPerUser) return;
    throw new core.LimitError(
      `You have reached the limit of ${maxPerUser} environments per user. Delete one first: ${[...taken].join(', ')}.`,
    );
  }
}

function entityRefOf({ entityRef }: LaunchFormQuery): ReturnType<typeof parseEntityRef> {
  try {
    return parseEntityRef(entityRef, { defaultKind: 'component' });
  } catch {
    throw new FieldError('entityRef', 'The component must be written as component:default/shop is.');
  }
}

import { randomUUID } from 'node:crypto';
import type { CatalogService } from '@backstage/plugin-catalog-node';
import { stringifyEntityRef } from '@backstage/catalog-model';
import { offeredVariables, SlipwayError, targetOf } from '@slipway/core';
import type { LaunchForm, LaunchFormQuery, LaunchRequest, OfferedVariable } from '@slipway/core/browser';
import type { Caller } from '../access/caller.ts';
import type { OwnedEnvironment } from '../access/ownership.ts';
import type { Background } from '../background.ts';
import { secretsOf, type Settings } from '../settings.ts';
import { inPortalTerms } from '../wording/advice.ts';
import type { Launcher, Subject } from './launcher.ts';
import type { Repositories } from './repositories.ts';
import { subjectOf } from './request.ts';
import type { LaunchStore } from './store.ts';
import { lastGivenVariables } from './variables.ts';

/** The files that can name a variable or give it a value: configs, Compose files, and files of variables. */
const MAY_HOLD_VARIABLES = /\.ya?ml$|(^|\/)[^/]*(env|compose)[^/]*$/i;
const MAX_REMEMBERED = 200;

interface Dependencies {
  background: Background;
  catalog: CatalogService;
  launcher: Launcher;
  launches: LaunchStore;
  repositories: Repositories;
  settings: Settings;
}

/** What a form offers before a launch. */
export class LaunchForms {
  readonly #with: Dependencies;
  /** A commit's variables, so that a repository is downloaded once however often a form is opened. */
  readonly #remembered = new Map<string, { sha: string; variables: OfferedVariable[] }>();

  constructor(dependencies: Dependencies) {
    this.#with = dependencies;
  }

  async formOf(caller: Caller, query: LaunchFormQuery): Promise<LaunchForm> {
    const subject = await this.#with.launcher.subjectOf(caller, query);
    const { mirror, ref, name, identity } = subject;
    const last = await this.#lastValues(caller.ref, subject);
    const environment = mirror.environments.get(name);
    const isOwn = environment?.owner === caller.ref && environment.status !== 'terminating';
    const existing = isOwn ? { pinned: environment.pinned, expiresAt: environment.expiresAt } : undefined;
    const form = { ref, cluster: mirror.name, name, identity, existing };
    const withLast = (offered: OfferedVariable[]): OfferedVariable[] =>
      offered.map((variable) =>
        Object.hasOwn(last, variable.name) ? { ...variable, last: last[variable.name] } : variable,
      );
    try {
      return { ...form, variables: withLast(await this.#read(subject, last)) };
    } catch (error) {
      if (!(error instanceof SlipwayError)) throw error;
      const variables = withLast(Object.keys(last).map((key) => ({ name: key, isRequired: false })));
      return { ...form, variables, problem: inPortalTerms(error.message) };
    }
  }

  /** The request that would update an environment, if the caller launched it. */
  async relaunchOf(
    caller: Caller,
    { cluster, environment, components }: OwnedEnvironment,
  ): Promise<LaunchRequest | undefined> {
    const { owner, via, commit, identity } = environment;
    const [name, ref] = [identity.name, commit.branch ?? commit.sha];
    if (owner !== caller.ref || via !== 'portal' || !ref || !components.length || !caller.mayAlways('create'))
      return undefined;
    const { items } = await this.#with.catalog
      .getEntitiesByRefs({ entityRefs: components }, { credentials: caller.credentials })
      // The page is worth showing while the catalog is away.
      .catch(() => ({ items: [] }));
    const matches = items
      .flatMap((entity) => (entity ? { entity, ...subjectOf(entity, owner, { name, ref }) } : []))
      .filter((match) => match.identity.name === name);
    // Only a component with a config file of its own has its name in the environment's.
    const match = matches.find(({ config }) => config) ?? matches[0];
    return match && { entityRef: stringifyEntityRef(match.entity), ref, name, cluster };
  }

  /** What was typed for a launch that failed is not in the cluster, and should not have to be typed again. */
  async #lastValues(owner: string, { mirror, name }: Subject): Promise<Record<string, string>> {
    const [launches, inUse] = await Promise.all([
      this.#with.launches.all(owner),
      lastGivenVariables(mirror, name, owner),
    ]);
    return launches.find((launch) => launch.cluster === mirror.name && launch.name === name)?.request?.vars ?? inUse;
  }

  async #read({ mirror, identity, ref, config }: Subject, vars: Record<string, string>): Promise<OfferedVariable[]> {
    const { background, repositories, settings } = this.#with;
    const { repo } = identity;
    const key = JSON.stringify([identity, ref, config, Object.keys(vars)]);
    const known = this.#remembered.get(key);
    const only = (file: string): boolean => MAY_HOLD_VARIABLES.test(file) || Boolean(config?.endsWith(file));
    const read = await background.run((signal) =>
      repositories.withChanged(
        { runId: randomUUID(), repo, ref, only, knownSha: known?.sha, signal },
        async (checkout) => {
          const request = { identity, config, vars, secrets: secretsOf(settings, repo), ...checkout };
          return {
            sha: checkout.commit.sha!,
            variables: await offeredVariables(request, targetOf(mirror.cluster, identity)),
          };
        },
      ),
    );
    const current = read ?? known!;
    this.#remembered.delete(key);
    this.#remembered.set(key, current);
    if (this.#remembered.size > MAX_REMEMBERED) this.#remembered.delete(this.#remembered.keys().next().value!);
    return current.variables;
  }
}

import pMap from 'p-map';
import type { Repository } from './client.ts';

export interface Deployment {
  id: number;
  /** The run that created it. */
  runId?: string;
  hasSucceeded?: boolean;
}

export interface DeploymentStatus {
  state: 'in_progress' | 'success' | 'failure' | 'inactive';
  url?: string;
  runUrl?: string;
}

const BATCH = 4;

/**
 * One preview's deployments. A workflow's token can't delete a GitHub environment, so all previews share one, and the
 * task tells them apart.
 */
export class Deployments {
  readonly #repository: Repository;
  readonly #name: string;

  constructor(repository: Repository, name: string) {
    this.#repository = repository;
    this.#name = name;
  }

  async create(sha: string, environment: string, runId?: string): Promise<Deployment> {
    const { api, at } = this.#repository;
    const { data } = await api.request('POST /repos/{owner}/{repo}/deployments', {
      ...at,
      // A pull request shows the deployments of its head commit. Its branch may have moved on, or be a fork's.
      ref: sha,
      task: this.#task,
      environment,
      description: this.#name,
      payload: { runId },
      // Otherwise GitHub merges the default branch in, and refuses while any check, this one too, is unfinished.
      auto_merge: false,
      required_contexts: [],
      transient_environment: true,
      production_environment: false,
    });
    if (!('id' in data)) throw new Error(data.message);
    return { id: Number(data.id), runId };
  }

  async mark({ id }: Deployment, { state, url, runUrl }: DeploymentStatus): Promise<void> {
    const { api, at } = this.#repository;
    await api.request('POST /repos/{owner}/{repo}/deployments/{deployment_id}/statuses', {
      ...at,
      deployment_id: id,
      state,
      environment_url: url,
      log_url: runUrl,
      auto_inactive: false,
    });
  }

  /** A newer run or a teardown may have retired it a moment before, and then it must not come back. */
  async succeed(deployment: Deployment, links: Omit<DeploymentStatus, 'state'>): Promise<void> {
    await this.mark(deployment, { state: 'success', ...links });
    if ((await this.#statesOf(deployment.id)).includes('inactive')) await this.deactivate([deployment]);
  }

  /** Those that succeeded or never ended, newest first. Nothing before an inactive one is active, so few are read. */
  async active(): Promise<Deployment[]> {
    const { api, at } = this.#repository;
    const listed = await api.paginate('GET /repos/{owner}/{repo}/deployments', {
      ...at,
      task: this.#task,
      per_page: 100,
    });
    const all = listed.filter(({ task }) => task === this.#task).sort((a, b) => b.id - a.id);
    const active: Deployment[] = [];
    for (let start = 0; start < all.length; start += BATCH) {
      const batch = all.slice(start, start + BATCH);
      const states = await pMap(batch, async ({ id }) => (await this.#statesOf(id))[0] ?? 'pending');
      for (const [index, { id, payload }] of batch.entries()) {
        if (['inactive', 'failure', 'error'].includes(states[index]!)) continue;
        active.push({
          id,
          runId: (payload as { runId?: string } | null)?.runId,
          hasSucceeded: states[index] === 'success',
        });
      }
      if (states.includes('inactive')) break;
    }
    return active;
  }

  /** Oldest first, so that `active` still finds the rest if this is cut short. */
  async deactivate(deployments: Deployment[]): Promise<void> {
    for (const deployment of deployments.toReversed()) await this.mark(deployment, { state: 'inactive' });
  }

  /** For a run that died with its runner. */
  async failUnfinished(): Promise<void> {
    for (const deployment of await this.active()) {
      if (!deployment.hasSucceeded) await this.mark(deployment, { state: 'failure' });
    }
  }

  get #task(): string {
    return `slipway:${this.#name}`;
  }

  /** Newest first. */
  async #statesOf(id: number): Promise<string[]> {
    const { api, at } = this.#repository;
    const route = 'GET /repos/{owner}/{repo}/deployments/{deployment_id}/statuses';
    const { data } = await api.request(route, { ...at, deployment_id: id });
    return data.map(({ state }) => state);
  }
}

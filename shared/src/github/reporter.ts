import type { Environment, Identity } from '../model/environment.ts';
import { describeTrouble, type GitHubCredentials, openRepository, persisting, type Repository } from './client.ts';
import { PullRequestComment } from './comment.ts';
import { describeCommands } from './comment-command.ts';
import { type Deployment, Deployments } from './deployments.ts';
import { renderReport, mainEndpoint, type Report } from './report.ts';
import { isFromThisGitHub, mayHaveComment, webHostOf } from './host.ts';
import { hasLabel, readPullRequest } from './pulls.ts';
import { stateMarker } from './sections.ts';

export interface ReporterOptions {
  credentials: GitHubCredentials;
  preview: { identity: Identity; name: string };
  /** The workflow run that is deploying. Without one, only what a run has written before is brought up to date. */
  run?: { id: string; url?: string; order?: number };
  /** Default: true. */
  comment?: boolean;
  /** The GitHub environment of the deployments; empty for no deployments. Default: `preview`. */
  environment?: string;
  /** Markdown that follows the report in the comment, such as what became of a command. */
  note?: string;
  /** Milliseconds that a step may spend waiting for GitHub to recover. */
  patience?: number;
  onWarning(message: string): void;
}

/** Keeps a preview's comment and deployments in step with it. Trouble on GitHub's side is a warning, never an error. */
export class Reporter {
  readonly #options: ReporterOptions;
  readonly #warned = new Set<string>();
  readonly #repository: Repository;
  #comment?: PullRequestComment;
  #commenting?: Promise<unknown>;
  #deploying?: Promise<unknown>;
  #own?: Deployment;
  #earlier?: Deployment[];
  #latest?: Report;

  constructor(options: ReporterOptions) {
    this.#options = options;
    this.#repository = openRepository(options.credentials, options.preview.identity.repo);
  }

  /** Whether the pull request is open and has the label, and when it last changed. Undefined if GitHub can't say. */
  async checkWanted(label?: string): Promise<{ isWanted: boolean; at: number } | undefined> {
    const { pr } = this.#options.preview.identity;
    if (!pr) return undefined;
    try {
      const { isClosed, labels, updatedAt } = await readPullRequest(this.#repository, pr);
      return { isWanted: !isClosed && hasLabel(labels, label), at: updatedAt };
    } catch (error) {
      this.#warn('Could not check whether the pull request is open.', error, 'pull-requests: read');
      return undefined;
    }
  }

  /** Whether the pull request comes from a fork. Undefined if GitHub can't say. */
  async isFork(): Promise<boolean | undefined> {
    const { pr } = this.#options.preview.identity;
    try {
      return pr !== undefined && (await readPullRequest(await this.#repository, pr)).isFork;
    } catch (error) {
      this.#warn('Could not check whether the pull request is from a fork.', error, 'pull-requests: read');
      return undefined;
    }
  }

  /** Reports are written in order, so a caller need await only its last. Publishing one again only waits for it. */
  async publish(report: Report): Promise<void> {
    if (report !== this.#latest) this.#begin(report);
    await Promise.all([this.#commenting, this.#deploying]);
  }

  #begin(report: Report): void {
    const { preview, comment = true, environment = 'preview' } = this.#options;
    const { pr } = preview.identity;
    this.#latest = report;
    if (comment && pr) {
      this.#commenting = this.#after(this.#commenting, (repository) => this.#edit(repository, pr, report)).catch(
        (error: unknown) => {
          if (report.type !== 'deploying') this.#warn('Could not update the comment.', error, 'pull-requests: write');
        },
      );
    }
    if (environment) {
      this.#deploying = this.#after(this.#deploying, (repository) =>
        this.#deploy(new Deployments(repository, preview.name), environment, report),
      ).catch((error: unknown) => {
        if (report.type !== 'deploying') this.#warn('Could not update the deployment.', error, 'deployments: write');
      });
    }
  }

  async #after(last: Promise<unknown> | undefined, step: (repository: Repository) => Promise<void>): Promise<void> {
    await last;
    await persisting(() => step(this.#repository), this.#options.patience);
  }

  #edit(repository: Repository, pr: number, report: Report): Promise<void> {
    const { preview, run, note } = this.#options;
    const isFinal = report.type === 'current' || report.type === 'failed';
    const marker = isFinal && report.environment ? stateMarker(report.environment) : undefined;
    const commands = marker && describeCommands(preview.identity.name);
    return (this.#comment ??= new PullRequestComment(repository, pr)).edit({
      name: preview.name,
      markdown: [renderReport(report, preview.identity, run?.url), note, commands, marker].filter(Boolean).join('\n\n'),
      order: run?.order,
      onlyIfPresent: !run || report.type === 'removed',
      unlessEndsIn: run || note ? undefined : marker,
      isShared: Boolean(preview.identity.name),
      isInterim: report.type === 'deploying',
      isOvertaken: () => report !== this.#latest,
    });
  }

  /** Runs again after a failure, so it remembers what it has done. */
  async #deploy(deployments: Deployments, environment: string, report: Report): Promise<void> {
    const { run } = this.#options;
    if (report.type === 'removed') {
      // Any that is newer than this run's own belongs to a run after a reopening.
      const newest = this.#own?.id ?? Infinity;
      return deployments.deactivate((await deployments.active()).filter(({ id }) => id <= newest));
    }
    if (!run)
      return report.type === 'current' && report.environment.status === 'failed'
        ? deployments.failUnfinished()
        : undefined;
    if (report.type === 'failed') {
      const active = await deployments.active();
      const own = active.find(({ runId }) => runId === run.id);
      if (!own) return;
      if (!report.environment) await deployments.deactivate(active.filter(({ id }) => id < own.id));
      return deployments.mark(own, { state: 'failure', runUrl: run.url });
    }
    const { sha } = report.type === 'deploying' ? report.commit : report.environment.commit;
    if (!sha) return;
    const [created, active] = await Promise.allSettled([
      this.#own ?? deployments.create(sha, environment, run.id),
      this.#earlier ?? deployments.active(),
    ]);
    if (created.status === 'rejected') throw created.reason;
    const own = (this.#own = created.value);
    if (active.status === 'rejected') throw active.reason;
    const earlier = (this.#earlier = active.value.filter(({ id }) => id < own.id));
    if (report.type === 'deploying') {
      if (report === this.#latest) await deployments.mark(own, { state: 'in_progress', runUrl: run.url });
      return;
    }
    const url = mainEndpoint(report.environment)?.url;
    await Promise.all([
      // GitHub takes only web addresses here.
      deployments.succeed(own, { url: url?.startsWith('http') ? url : undefined, runUrl: run.url }),
      deployments.deactivate(earlier),
    ]);
  }

  #warn(what: string, error: unknown, permission: string): void {
    if (!this.#warned.has(what)) this.#options.onWarning(`${what} ${describeTrouble(error, permission)}`);
    this.#warned.add(what);
  }
}

/**
 * Brings the comment and deployments up to date after a change made outside a workflow, and returns what went wrong.
 * `removed` is the sentence that says why the environment is gone.
 */
export async function updatePullRequest(
  credentials: GitHubCredentials,
  environment: Environment,
  { removed, patience }: { removed?: string; patience?: number } = {},
): Promise<string[]> {
  if (!mayHaveComment(environment)) return [];
  // Where the host can't be told, little is at risk: only a section that a run has written there is ever changed.
  const host = webHostOf(credentials);
  if (host && !(await isFromThisGitHub(credentials, environment).catch(() => false))) return [];
  const warnings: string[] = [];
  const onWarning = (message: string): void => void warnings.push(`${environment.name}: ${message}`);
  const reporter = new Reporter({ credentials, preview: environment, patience, onWarning });
  await reporter.publish(removed ? { type: 'removed', reason: removed } : { type: 'current', environment });
  return warnings;
}

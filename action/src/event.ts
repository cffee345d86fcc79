import { readFile } from 'node:fs/promises';
import { commandLineOf, type Commit, InputError } from '@slipway/core';
import type { Inputs } from './inputs.ts';

/** What started the workflow, with the inputs `pr` and `sha` applied. */
export interface WorkflowEvent {
  /** Such as `pull_request` or `schedule`. */
  name: string;
  repo: string;
  pr?: number;
  commit: Commit;
  owner?: string;
  /** When it happened, in milliseconds. A re-run keeps it, so it orders runs whenever they start. */
  at: number;
  isClosed: boolean;
  /** Absent unless the event itself describes the pull request. */
  labels?: string[];
  /** GitHub withholds secrets and write access from these two, except under `pull_request_target`. */
  origin?: 'fork' | 'dependabot';
  isPublic?: boolean;
  /** Whether the commit is a fork's. Absent where the event doesn't say. */
  isFork?: boolean;
  /** For a push to the default branch, its name: that of the environment, unless the input gives another. */
  environmentName?: string;
  /** A new comment on a pull request that starts with `/slipway`. */
  commandComment?: { pr: number; id: number; author: string; line: string };
}

interface Payload {
  action?: string;
  pull_request?: {
    number: number;
    state?: string;
    title?: string;
    html_url?: string;
    updated_at?: string;
    user?: { login: string } | null;
    labels?: { name: string }[];
    /** `repo` is null once the fork is deleted. */
    head?: { sha: string; ref: string; repo?: { full_name: string } | null };
  };
  workflow_run?: { head_repository?: { full_name: string } | null };
  repository?: { pushed_at?: number | string; private?: boolean; default_branch?: string };
  ref?: string;
  /** `pull_request` is absent for a plain issue. */
  issue?: { number: number; pull_request?: object };
  comment?: { id: number; body?: string; user?: { login: string } | null };
}

export async function readEvent(inputs: Pick<Inputs, 'pr' | 'sha'>): Promise<WorkflowEvent> {
  const { env } = process;
  const { GITHUB_REPOSITORY: repo, GITHUB_EVENT_NAME: name = '', GITHUB_EVENT_PATH: file } = env;
  if (!repo) throw new InputError('GITHUB_REPOSITORY is not set. Outside a workflow, use the slipway command.');
  const payload: Payload = file ? JSON.parse(await readFile(file, 'utf8')) : {};
  const pull = payload.pull_request;
  const origin = env.GITHUB_ACTOR === 'dependabot[bot]' ? 'dependabot' : undefined;
  // GitHub's times are whole seconds. Within one, the later event has the higher run number.
  const tieBreak = Number(env.GITHUB_RUN_NUMBER ?? 0) % 1000;
  const isPublic = payload.repository?.private === false;
  if (pull && (inputs.pr ?? pull.number) === pull.number) {
    const isFork = isOther(pull.head?.repo, repo);
    return {
      name,
      repo,
      isPublic,
      pr: pull.number,
      commit: { sha: inputs.sha ?? pull.head?.sha, branch: pull.head?.ref, title: pull.title, url: pull.html_url },
      owner: pull.user?.login,
      at: pull.updated_at ? Date.parse(pull.updated_at) + tieBreak : Date.now(),
      isClosed: pull.state === 'closed' || payload.action === 'closed',
      labels: (pull.labels ?? []).map((label) => label.name),
      origin: isFork ? 'fork' : origin,
      isFork,
    };
  }
  const { pr, sha = pr ? undefined : env.GITHUB_SHA } = inputs;
  const earlier = payload.workflow_run;
  const branch = payload.repository?.default_branch;
  const followsFork = earlier && isOther(earlier.head_repository ?? null, repo);
  const pushedAt = payload.repository?.pushed_at;
  return {
    name,
    repo,
    pr,
    commit: pr
      ? { sha, url: `${webUrl(repo)}/pull/${pr}` }
      : { sha, branch: env.GITHUB_REF_NAME, url: sha && `${webUrl(repo)}/commit/${sha}` },
    owner: env.GITHUB_ACTOR,
    // Only a push gives this as a number. Elsewhere it is the repository's last push, not the event's time.
    at: typeof pushedAt === 'number' ? pushedAt * 1000 + tieBreak : Date.now(),
    isClosed: false,
    isPublic,
    origin,
    isFork: followsFork || (pr ? undefined : false),
    environmentName: name === 'push' && !pr && payload.ref === `refs/heads/${branch}` ? branch : undefined,
    commandComment: name === 'issue_comment' ? commandCommentIn(payload) : undefined,
  };
}

/** An edit doesn't count: it would repeat an old command, and others than its author can edit a comment. */
function commandCommentIn({ action, issue, comment }: Payload): WorkflowEvent['commandComment'] {
  const line = commandLineOf(comment?.body ?? '');
  if (action !== 'created' || !issue?.pull_request || !comment?.user || !line) return undefined;
  return { pr: issue.number, id: comment.id, author: comment.user.login, line };
}

/** The source is null once a fork is deleted. */
function isOther(source: { full_name: string } | null | undefined, repo: string): boolean {
  return source === null || (source !== undefined && source.full_name.toLowerCase() !== repo.toLowerCase());
}

export function webUrl(repo: string): string {
  return `${process.env.GITHUB_SERVER_URL ?? 'https://github.com'}/${repo}`;
}

import pMap from 'p-map';
// What these return goes into the pull request's comment before any caller sees it, so they are the masked ones.
import { down, extend, find, list, pin, reset, restart, sleep, wake } from '../commands/index.ts';
import type { Operation } from '../commands/requests.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Environment } from '../model/environment.ts';
import { InputError, messageOf, NotFoundError, SlipwayError } from '../model/errors.ts';
import {
  describeTrouble,
  type GitHubCredentials,
  openRepository,
  persisting,
  type Repository,
  statusOf,
} from './client.ts';
import { type CommentCommand, parseCommentCommand } from './comment-command.ts';
import { isFromThisGitHub } from './host.ts';
import { code, codeBlock } from './markdown.ts';
import type { Report } from './report.ts';
import { Reporter } from './reporter.ts';

export interface CommentRequest extends Operation {
  credentials: GitHubCredentials;
  repo: string;
  pr: number;
  /** `line` is what `commandLineOf` found in it. */
  comment: { id: number; author: string; line: string };
  /** Answer only for the preview of this name, as one job of a matrix does. Default: for all of the pull request's. */
  name?: string;
  /** As the `Reporter`'s `environment`. */
  githubEnvironment?: string;
  onWarning(message: string): void;
}

/** An environment's `status` is `terminating` once it is down. */
export type CommentAnswer = { outcome: 'ignored'; reason: string } | { outcome: 'done'; environments: Environment[] };

/**
 * Carries out a comment's command, if its author may write to the repository. It works from what is stored in the
 * cluster, and reads none of the pull request's files. A failure is written into Slipway's comment, and then thrown.
 */
export async function answerComment(cluster: Cluster, request: CommentRequest): Promise<CommentAnswer> {
  const repository = openRepository(request.credentials, request.repo);
  if (!(await mayWrite(repository, request.comment.author))) {
    return { outcome: 'ignored', reason: "The comment's author may not write to the repository." };
  }
  const react = (content: 'eyes' | '+1' | 'confused'): Promise<void> => addReaction(repository, content, request);
  const seen = react('eyes');
  try {
    const answer = await carryOutForAll(cluster, request);
    await seen;
    if (answer.outcome === 'done') await react('+1');
    return answer;
  } catch (error) {
    await seen;
    await react('confused');
    throw error;
  }
}

async function carryOutForAll(cluster: Cluster, request: CommentRequest): Promise<CommentAnswer> {
  const previews = await previewsOf(cluster, request);
  let command: CommentCommand;
  let chosen: Environment[];
  try {
    command = parseCommentCommand(request.comment.line);
    chosen = choose(previews, command, request);
  } catch (error) {
    await Promise.all(previews.map((environment) => publish(request, environment, error)));
    throw error;
  }
  if (!chosen.length) return { outcome: 'ignored', reason: 'The command is for no preview of this step.' };

  const problems: string[] = [];
  const environments = await pMap(chosen, async (preview) => {
    try {
      const changed = await carryOut(cluster, preview, command, request);
      await publish(request, changed);
      return changed;
    } catch (error) {
      problems.push(`${preview.name}: ${messageOf(error)}`);
      const left = await find(cluster, preview.name).catch(() => preview);
      if (left && left.status !== 'terminating') await publish(request, left, error);
      return preview;
    }
  });
  if (problems.length) throw new SlipwayError(problems.join('\n'));
  return { outcome: 'done', environments };
}

async function previewsOf(cluster: Cluster, request: CommentRequest): Promise<Environment[]> {
  const { credentials, repo, pr, name, signal } = request;
  const previews: Environment[] = [];
  for (const environment of await list(cluster, { repo, pr, signal })) {
    if (environment.status === 'terminating' || (name && environment.identity.name !== name)) continue;
    if (await isFromThisGitHub(credentials, environment)) previews.push(environment);
  }
  return previews;
}

/** A step that answers for one named preview leaves the rest to other steps, so finding nothing is no error there. */
function choose(previews: Environment[], command: CommentCommand, request: CommentRequest): Environment[] {
  const engine = 'engine' in command ? command.engine : undefined;
  const named = previews.filter(({ identity }) => !command.name || identity.name === command.name);
  const having = named.filter(({ engines }) => !engine || engines.some(({ name }) => name === engine));
  if (having.length || request.name) return having;
  if (!named.length) {
    throw new NotFoundError(`The pull request has no preview${command.name ? ` named "${command.name}"` : ''}.`);
  }
  // A reset also takes an engine that was removed, and drops its volumes.
  if (named.length === 1) return named;
  throw new InputError(`No preview of the pull request has an engine "${engine}".`);
}

async function carryOut(
  cluster: Cluster,
  preview: Environment,
  command: CommentCommand,
  { timeout, signal, onProgress }: Operation,
): Promise<Environment> {
  const operation = { timeout, signal, onProgress };
  switch (command.verb) {
    case 'reset':
      return reset(cluster, preview.name, { ...operation, engine: command.engine });
    case 'restart':
      return restart(cluster, preview.name, command.engine, operation);
    case 'sleep':
      return sleep(cluster, preview.name, operation);
    case 'wake':
      return wake(cluster, preview.name, operation);
    case 'extend':
      return extend(cluster, preview.name, command.by, operation);
    case 'pin':
    case 'unpin':
      return pin(cluster, preview.name, command.verb === 'pin', operation);
    case 'down':
      await down(cluster, preview.name, operation);
      return { ...preview, status: 'terminating', endpoints: {} };
  }
}

function publish(request: CommentRequest, environment: Environment, error?: unknown): Promise<void> {
  const { credentials, comment, githubEnvironment, onWarning } = request;
  const asked = `${code(comment.line)} by ${code(comment.author)}`;
  const note = error ? `${asked} failed:\n\n${codeBlock(messageOf(error))}` : `${asked} is done.`;
  const report: Report =
    environment.status === 'terminating'
      ? { type: 'removed', reason: 'A push brings it back.' }
      : { type: 'current', environment };
  const options = { credentials, preview: environment, environment: githubEnvironment, note, onWarning };
  return new Reporter(options).publish(report);
}

/** The event's `author_association` won't do: a member of the organisation may have no right to this repository. */
async function mayWrite({ api, at }: Repository, username: string): Promise<boolean> {
  try {
    const { data } = await persisting(() =>
      api.request('GET /repos/{owner}/{repo}/collaborators/{username}/permission', { ...at, username }),
    );
    // GitHub gives "maintain" as "write", and a custom role as the one that it extends.
    return data.permission === 'admin' || data.permission === 'write';
  } catch (error) {
    if (statusOf(error) === 404) return false;
    throw new SlipwayError(
      `Could not ask who may write to the repository. ${describeTrouble(error, 'contents: read')}`,
    );
  }
}

async function addReaction(
  { api, at }: Repository,
  content: 'eyes' | '+1' | 'confused',
  { comment, onWarning }: CommentRequest,
): Promise<void> {
  const route = 'POST /repos/{owner}/{repo}/issues/comments/{comment_id}/reactions';
  await persisting(() => api.request(route, { ...at, comment_id: comment.id, content })).catch((error: unknown) =>
    onWarning(`Could not react to the comment. ${describeTrouble(error, 'pull-requests: write')}`),
  );
}

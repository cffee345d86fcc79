import type { UrlReaderService } from '@backstage/backend-plugin-api';
import {
  defaultBranchOf,
  type GitHubCredentials,
  InputError,
  isOwnCommit,
  LimitError,
  messageOf,
  SlipwayError,
} from '@slipway/core';
import type { Commit } from '@slipway/core/browser';
import type { GitHub } from '../github.ts';
import type { Checkouts } from './checkouts.ts';

const MAX_BYTES = 1024 ** 3;
const MAX_FILES = 200_000;
const READ_WITHIN = 5 * 60_000;
/** The user's request waits for this one. */
const ANSWER_WITHIN = 20_000;

export interface Wanted {
  runId: string;
  repo: string;
  ref: string;
  /** Refuse what may be a fork's. */
  ownCommitsOnly?: boolean;
  /** The files to unpack. Default: all. */
  only?: (file: string) => boolean;
  /** A commit that need not be fetched again. */
  knownSha?: string;
  signal: AbortSignal;
}

export interface Checkout {
  directory: string;
  commit: Commit;
  /** False for what may be a fork's. */
  isOwnCommit(): Promise<boolean>;
}

/** Fetches repositories through Backstage's UrlReader. */
export class Repositories {
  readonly #reader: UrlReaderService;
  readonly #github: GitHub;
  readonly #checkouts: Checkouts;

  constructor(reader: UrlReaderService, github: GitHub, checkouts: Checkouts) {
    this.#reader = reader;
    this.#github = github;
    this.#checkouts = checkouts;
  }

  get githubHost(): string {
    return this.#github.host;
  }

  defaultBranch(repo: string): Promise<string> {
    return this.#ask(repo, ANSWER_WITHIN, [], async () => defaultBranchOf(await this.#credentials(repo), repo));
  }

  /** The files are there until `use` ends. */
  withCheckout<T>(wanted: Wanted, use: (checkout: Checkout) => Promise<T>): Promise<T> {
    const { runId, repo, ref } = wanted;
    const ask = <Answer>(question: (signal: AbortSignal) => Promise<Answer>): Promise<Answer> =>
      this.#ask(repo, READ_WITHIN, [wanted.signal], question);
    return this.#checkouts.withFolder(runId, async (directory) => {
      const sha = await ask((signal) => this.#unpack({ ...wanted, signal }, directory));
      const isOwn = (): Promise<boolean> =>
        ask(async () => isOwnCommit(await this.#credentials(repo), { repo, ref, sha }));
      if (wanted.ownCommitsOnly && !(await isOwn())) {
        throw new InputError(
          `${ref} could be a fork's commit, and launches of ${repo} get secrets. ` +
            "Launch a branch, a tag, a branch's last commit or a commit of the default branch.",
        );
      }
      const branch = sha.startsWith(ref.toLowerCase()) ? undefined : ref;
      const commit = { sha, branch, url: `${this.#github.urlOf(repo)}/commit/${sha}` };
      return use({ directory, commit, isOwnCommit: isOwn });
    });
  }

  /** As `withCheckout`, but gives nothing while the ref is still at `knownSha`. */
  withChanged<T>(wanted: Wanted, use: (checkout: Checkout) => Promise<T>): Promise<T | undefined> {
    return this.withCheckout(wanted, use).catch((error: Error) => {
      if (error.name !== 'NotModifiedError') throw error;
      return undefined;
    });
  }

  async #ask<T>(...[repo, ...rest]: Parameters<typeof askGitHub<T>>): Promise<T> {
    try {
      return await askGitHub(repo, ...rest);
    } catch (error) {
      const until = error instanceof SlipwayError && (await this.#github.limitedUntil(repo));
      if (!until) throw error;
      const minutes = Math.ceil((until - Date.now()) / 60_000);
      const wait = minutes > 1 ? `${minutes} minutes` : 'a minute';
      throw new SlipwayError(`The portal has used up its rate limit at GitHub. Try again in ${wait}.`);
    }
  }

  async #credentials(repo: string): Promise<Partial<GitHubCredentials>> {
    const anonymous = { apiUrl: this.#github.apiUrl, rateLimit: this.#github.rateLimitOf(repo) };
    return (await this.#github.credentials(repo)) ?? anonymous;
  }

  /** Returns the commit's hash. */
  async #unpack({ repo, ref, only, knownSha: etag, signal }: Wanted, targetDir: string): Promise<string> {
    // The reader decodes the URL once and then splits it, so a plain `feature/x` would be the folder x of `feature`.
    const url = `${this.#github.urlOf(repo)}/tree/${encodeURIComponent(encodeURIComponent(ref))}`;
    const checkLimits = withinLimits(repo);
    const filter: typeof checkLimits = (file, info) => checkLimits(file, info) && (only?.(file) ?? true);
    try {
      // The reader would report an App's trouble in Octokit's words.
      await this.#github.credentials(repo);
      const response = await this.#github.rateLimitOf(repo)(() =>
        this.#reader.readTree(url, { signal, etag, filter }).catch(withStatus),
      );
      await response.dir({ targetDir });
      return response.etag;
    } catch (error) {
      const { name, status } = error as Error & { status?: number };
      if (error instanceof SlipwayError || name === 'NotModifiedError') throw error;
      if (name === 'NotFoundError' || status === 422) {
        throw new InputError(
          `${repo} has no branch, tag or commit ${JSON.stringify(ref)}, or the portal may not read the repository. ` +
            'Check the name, and that it is pushed.',
        );
      }
      const isRefused = status === 401 || status === 403;
      const next = isRefused ? "Ask the portal's administrators to check its access to GitHub." : 'Try again later.';
      const cause = status ? `GitHub answered ${status}` : messageOf((error as Error).cause ?? error);
      throw new SlipwayError(`${repo} could not be read (${cause}). ${next}`);
    }
  }
}

/** The reader's error has the reply's status, and whether it was a rate limit, only in its message. */
function withStatus(error: Error): never {
  const status = /, (\d{3}) /.exec(error.message)?.[1];
  throw Object.assign(error, status && { status: Number(status) });
}

/** Backstage's reader leaves the signal off most of its requests, so this stops waiting whether or not they end. */
async function askGitHub<T>(
  repo: string,
  limit: number,
  signals: AbortSignal[],
  question: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const late = new AbortController();
  const message = `GitHub did not answer about ${repo} within ${limit / 1000} seconds. Try again later.`;
  const timer = setTimeout(() => late.abort(new SlipwayError(message)), limit);
  const signal = AbortSignal.any([...signals, late.signal]);
  const aborted = Promise.withResolvers<never>();
  const giveUp = (): void => aborted.reject(signal.reason);
  signal.addEventListener('abort', giveUp);
  try {
    signal.throwIfAborted();
    return await Promise.race([aborted.promise, question(signal)]);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', giveUp);
  }
}

function withinLimits(repo: string): (file: string, info?: { size: number }) => boolean {
  let bytes = 0;
  let files = 0;
  return (_file, info) => {
    bytes += info?.size ?? 0;
    if (bytes <= MAX_BYTES && ++files <= MAX_FILES) return true;
    throw new LimitError(`${repo} is past the portal's limit of 1 GiB and 200,000 files. Deploy it with the Action.`);
  };
}

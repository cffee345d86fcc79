import { mkdir, rm } from 'node:fs/promises';
import path from 'node:path';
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

const MAX_BYTES = 1024 ** 3;
const MAX_FILES = 200_000;
const READ_WITHIN = 5 * 60_000;
/** The user's request waits for this one. */
const ANSWER_WITHIN = 20_000;

export interface Wanted {
  launchId: string;
  repo: string;
  ref: string;
  /** Refuse what may be a fork's. */
  ownCommitsOnly: boolean;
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
  readonly #workingDirectory: string;

  constructor(reader: UrlReaderService, github: GitHub, workingDirectory: string) {
    this.#reader = reader;
    this.#github = github;
    this.#workingDirectory = workingDirectory;
  }

  get githubHost(): string {
    return this.#github.host;
  }

  defaultBranch(repo: string): Promise<string> {
    return askGitHub(repo, ANSWER_WITHIN, [], async () => defaultBranchOf(await this.#credentials(repo), repo));
  }

  /** The files are there until `use` ends. */
  async withCheckout<T>(wanted: Wanted, use: (checkout: Checkout) => Promise<T>): Promise<T> {
    const { launchId, repo, ref } = wanted;
    const ask = <Answer>(question: (signal: AbortSignal) => Promise<Answer>): Promise<Answer> =>
      askGitHub(repo, READ_WITHIN, [wanted.signal], question);
    const directory = this.#directoryOf(launchId);
    await mkdir(directory, { mode: 0o700 });
    try {
      const sha = await ask((signal) => this.#unpack({ ...wanted, signal }, directory));
      const isOwnCommit = (): Promise<boolean> => ask(() => this.#isOwnCommit({ repo, ref, sha }));
      if (wanted.ownCommitsOnly && !(await isOwnCommit())) {
        throw new InputError(
          `${ref} could be a fork's commit, and launches of ${repo} get secrets. ` +
            "Launch a branch, a tag, a branch's last commit or a commit of the default branch.",
        );
      }
      const branch = sha.startsWith(ref.toLowerCase()) ? undefined : ref;
      const commit = { sha, branch, url: `${this.#github.urlOf(repo)}/commit/${sha}` };
      return await use({ directory, commit, isOwnCommit });
    } finally {
      await this.removeCheckout(launchId);
    }
  }

  async removeCheckout(launchId: string): Promise<void> {
    await rm(this.#directoryOf(launchId), { recursive: true, force: true, maxRetries: 3 });
  }

  #directoryOf(launchId: string): string {
    return path.join(this.#workingDirectory, `slipway-${launchId}`);
  }

  async #credentials(repo: string): Promise<Partial<GitHubCredentials>> {
    return (await this.#github.credentials(repo)) ?? { apiUrl: this.#github.apiUrl };
  }

  async #isOwnCommit(commit: { repo: string; ref: string; sha: string }): Promise<boolean> {
    return isOwnCommit(await this.#credentials(commit.repo), commit);
  }

  /** Returns the commit's hash. */
  async #unpack({ repo, ref, signal }: Wanted, targetDir: string): Promise<string> {
    // The reader decodes the URL once and then splits it, so a plain `feature/x` would be the folder x of `feature`.
    const tree = `/tree/${encodeURIComponent(encodeURIComponent(ref))}`;
    try {
      const response = await this.#reader.readTree(this.#github.urlOf(repo) + tree, {
        signal,
        filter: withinLimits(repo),
      });
      await response.dir({ targetDir });
      return response.etag;
    } catch (error) {
      if (error instanceof SlipwayError) throw error;
      const isMissing = (error as Error).name === 'NotFoundError' || / 422 /.test(messageOf(error));
      if (!isMissing) throw new SlipwayError(`${repo} could not be read: ${messageOf(error)}`);
      throw new InputError(
        `${repo} has no branch, tag or commit ${JSON.stringify(ref)}, ` +
          "or Backstage's GitHub integration may not read the repository.",
      );
    }
  }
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

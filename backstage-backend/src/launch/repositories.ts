import { mkdtemp, rm } from 'node:fs/promises';
import path from 'node:path';
import type { UrlReaderService } from '@backstage/backend-plugin-api';
import { InputError, isOwnCommit, LimitError, messageOf, SlipwayError } from '@slipway/core';
import type { Commit } from '@slipway/core/browser';
import type { GitHub } from '../github.ts';

const MAX_BYTES = 1024 ** 3;
const MAX_FILES = 200_000;
const READ_WITHIN = 5 * 60_000;

export interface Wanted {
  repo: string;
  /** Default: the default branch. */
  ref?: string;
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

  /** The files are there until `use` ends. */
  async withCheckout<T>(wanted: Wanted, use: (checkout: Checkout) => Promise<T>): Promise<T> {
    const { repo, ref } = wanted;
    const signal = AbortSignal.any([wanted.signal, AbortSignal.timeout(READ_WITHIN)]);
    const directory = await mkdtemp(path.join(this.#workingDirectory, 'slipway-'));
    try {
      const sha = await this.#unpack({ ...wanted, signal }, directory);
      const isOwnCommit = async (): Promise<boolean> => !ref || this.#isOwnCommit({ repo, ref, sha });
      if (wanted.ownCommitsOnly && !(await isOwnCommit())) {
        throw new InputError(
          `${ref} could be a fork's commit, and launches of ${repo} get secrets. ` +
            "Launch a branch, a tag, a branch's last commit or a commit of the default branch.",
        );
      }
      const branch = ref && !sha.startsWith(ref.toLowerCase()) ? ref : undefined;
      const commit = { sha, branch, url: `${this.#github.urlOf(repo)}/commit/${sha}` };
      return await use({ directory, commit, isOwnCommit });
    } finally {
      await rm(directory, { recursive: true, force: true });
    }
  }

  async #isOwnCommit(commit: { repo: string; ref: string; sha: string }): Promise<boolean> {
    const credentials = await this.#github.credentials(commit.repo);
    return isOwnCommit(credentials ?? { apiUrl: this.#github.apiUrl }, commit);
  }

  /** Returns the commit's hash. */
  async #unpack({ repo, ref, signal }: Wanted, targetDir: string): Promise<string> {
    // The reader decodes the URL once and then splits it, so a plain `feature/x` would be the folder x of `feature`.
    const tree = ref ? `/tree/${encodeURIComponent(encodeURIComponent(ref))}` : '';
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
        `${repo} has no ${ref ? `branch, tag or commit ${JSON.stringify(ref)}` : 'default branch'}, ` +
          "or Backstage's GitHub integration may not read the repository.",
      );
    }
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

import { SlipwayError } from '../model/errors.ts';
import {
  describeTrouble,
  type GitHubCredentials,
  openRepository,
  persisting,
  type Repository,
  statusOf,
} from './client.ts';

export interface FetchedCommit {
  repo: string;
  /** The branch, tag or hash that it was asked for by. */
  ref: string;
  sha: string;
}

/**
 * Whether somebody who may push to the repository put the commit there. GitHub also serves the commits of every fork
 * under the repository's own name, by hash and as `pull/N/head`.
 */
export async function isOwnCommit(credentials: Partial<GitHubCredentials>, commit: FetchedCommit): Promise<boolean> {
  const repository = openRepository(credentials, commit.repo);
  const check = async (): Promise<boolean> =>
    (await hasRef(repository, `heads/${commit.ref}`)) ||
    (await hasRef(repository, `tags/${commit.ref}`)) ||
    (await isHeadOfBranch(repository, commit.sha)) ||
    (await isInDefaultBranch(repository, commit.sha));
  return persisting(check).catch((cause: unknown) => {
    const trouble = describeTrouble(cause, 'contents: read');
    throw new SlipwayError(`Could not tell where ${commit.ref} of ${commit.repo} comes from. ${trouble}`, { cause });
  });
}

async function hasRef({ api, at }: Repository, ref: string): Promise<boolean> {
  // The slashes must stay as they are, and everything between them be encoded.
  const path = ref.split('/').map(encodeURIComponent).join('/');
  return Boolean(await api.request(`GET /repos/{owner}/{repo}/git/ref/${path}`, at).catch(absent));
}

async function isHeadOfBranch({ api, at }: Repository, sha: string): Promise<boolean> {
  const route = 'GET /repos/{owner}/{repo}/commits/{commit_sha}/branches-where-head';
  const branches = await api.request(route, { ...at, commit_sha: sha }).catch(absent);
  return Boolean(branches?.data.length);
}

async function isInDefaultBranch({ api, at }: Repository, sha: string): Promise<boolean> {
  const details = await api.request('GET /repos/{owner}/{repo}', at).catch(absent);
  const basehead = `${details?.data.default_branch ?? 'HEAD'}...${sha}`;
  const route = 'GET /repos/{owner}/{repo}/compare/{basehead}';
  const comparison = await api.request(route, { ...at, basehead, per_page: 1 }).catch(absent);
  return comparison?.data.status === 'behind';
}

function absent(error: unknown): undefined {
  if (statusOf(error) !== 404) throw error;
}

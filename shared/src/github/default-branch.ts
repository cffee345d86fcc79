import { InputError, SlipwayError } from '../model/errors.ts';
import { describeTrouble, type GitHubCredentials, openRepository, statusOf } from './client.ts';

export async function defaultBranchOf(credentials: Partial<GitHubCredentials>, repo: string): Promise<string> {
  const { api, at } = openRepository(credentials, repo);
  try {
    return (await api.request('GET /repos/{owner}/{repo}', at)).data.default_branch;
  } catch (cause) {
    if (statusOf(cause) === 404) throw new InputError(`GitHub has no repository ${repo}, or Slipway may not read it.`);
    const trouble = describeTrouble(cause, 'metadata: read');
    throw new SlipwayError(`Could not find the default branch of ${repo}. ${trouble}`, { cause });
  }
}

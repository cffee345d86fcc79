// A repository of the same name on another GitHub has other pull requests under the same numbers, so what one GitHub
// says must never be applied to an environment that was deployed from another.
import type { Environment } from '../model/environment.ts';
import { type GitHubCredentials, openRepository } from './client.ts';
import { readPullRequest } from './pulls.ts';

/** The host of the web pages of the GitHub that these credentials are for, if their addresses tell. */
export function webHostOf({ serverUrl, apiUrl }: GitHubCredentials): string | undefined {
  if (serverUrl) return new URL(serverUrl).host;
  const { host, pathname } = new URL(apiUrl || 'https://api.github.com');
  // GitHub Enterprise Server has its API below /api/v3. The others have it at api.HOST.
  if (pathname.startsWith('/api/v3')) return host;
  return host.startsWith('api.') ? host.slice('api.'.length) : undefined;
}

/** Where the hosts differ, GitHub is asked for the pull request's own address, as a proxy may stand before its API. */
export async function isFromThisGitHub(credentials: GitHubCredentials, environment: Environment): Promise<boolean> {
  const { githubHost, identity } = environment;
  if (!githubHost || !identity.pr || githubHost === webHostOf(credentials)) return true;
  const { url } = await readPullRequest(openRepository(credentials, identity.repo), identity.pr);
  return new URL(url).host === githubHost;
}

/** Whether a workflow has deployed the environment for a pull request, and so may have commented on it. */
export function mayHaveComment({ identity, via, githubHost }: Environment): boolean {
  return identity.pr !== undefined && (via === 'action' || githubHost !== undefined);
}

import type { Environment } from '../model/environment.ts';
import type { PullRequestState } from '../commands/requests.ts';
import { describeTrouble, type GitHubCredentials, openRepository, statusOf } from './client.ts';
import { findOpen, readPullRequest } from './pulls.ts';

export type StateOf = (pr: number) => Promise<PullRequestState>;

/**
 * Answers for one repository during one sweep. Open pull requests are listed, a hundred to a request. `closed`
 * removes an environment, so it is never cached or inferred from the list: GitHub is asked about that one each time.
 */
export async function pullRequestStates(
  credentials: GitHubCredentials,
  repo: string,
  environments: Environment[],
  onWarning: (message: string) => void,
): Promise<StateOf> {
  const repository = openRepository(credentials, repo);
  const warn = (what: string, error: unknown): void =>
    onWarning(`${what} ${describeTrouble(error, 'pull-requests: read')} Nothing is removed on that ground.`);
  let isDown = false;
  const giveUp = (error: unknown): undefined => {
    if (!isDown) warn(`Could not read the pull requests of ${repo}.`, error);
    isDown = true;
  };
  const numbers = environments.flatMap(({ identity }) => identity.pr ?? []);
  const open = await findOpen(repository, numbers).catch(giveUp);
  return async (pr) => {
    if (open?.has(pr)) return 'open';
    if (isDown) return 'unknown';
    try {
      return (await readPullRequest(repository, pr)).isClosed ? 'closed' : 'open';
    } catch (error) {
      // Asking on through a rate limit or an outage only prolongs it.
      if (statusOf(error) === 404) warn(`Could not read ${repo}#${pr}.`, error);
      else giveUp(error);
      return 'unknown';
    }
  };
}

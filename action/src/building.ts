import { type BuildPolicy, isOwnCommit, packagesOf } from '@slipway/core';
import type { WorkflowEvent } from './event.ts';
import type { Inputs } from './inputs.ts';
import { credentialsOf } from './preview.ts';

const NO_FORK_BUILDS =
  'A build runs the code of a pull request, so a fork gets none in a job that holds secrets. Push the commit to a branch of this repository, or build it in a job without secrets and pass the result in "images".';

/** By default, images go to the repository's own space in GitHub's registry, with the workflow's token. */
export function buildPolicyOf(inputs: Inputs, event: WorkflowEvent): BuildPolicy {
  const { GITHUB_SERVER_URL: serverUrl = 'https://github.com', GITHUB_ACTOR: username = 'github-actions' } =
    process.env;
  const { host, prefix } = packagesOf(new URL(serverUrl).hostname, event.repo);
  const password = inputs.githubToken;
  return {
    defaultRegistry: prefix,
    // A package that a workflow creates is as public as its repository.
    isPublic: event.isPublic,
    logins: password ? { [host]: { username, password } } : {},
    // A personal token lasts, and one that GitHub makes for a job or an app does not.
    expiringToken: password && !/^(ghp|github_pat)_/.test(password) ? password : undefined,
    refusal: async () => ((await mayBeFork(inputs, event)) ? NO_FORK_BUILDS : undefined),
    pushAdvice: `For ${host}, give the workflow the permission "packages: write". For another registry, sign in with docker/login-action in an earlier step.`,
  };
}

/** An event that doesn't describe the commit leaves it to GitHub to say where that comes from. */
async function mayBeFork(
  inputs: Inputs,
  { origin, followsFork, repo, labels, commit }: WorkflowEvent,
): Promise<boolean> {
  if (origin === 'fork' || followsFork) return true;
  const isDescribed = labels !== undefined;
  if (isDescribed || !inputs.sha) return false;
  const credentials = credentialsOf(inputs) ?? { apiUrl: process.env.GITHUB_API_URL };
  return !(await isOwnCommit(credentials, { repo, ref: commit.sha!, sha: commit.sha! }));
}

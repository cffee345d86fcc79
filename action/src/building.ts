import { type BuildPolicy, isOwnCommit, packagesOf } from '@slipway/core';
import type { WorkflowEvent } from './event.ts';
import type { Inputs } from './inputs.ts';
import { credentialsOf } from './preview.ts';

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
    refusal: () => refuseUnknownCommit(inputs, event),
    pushAdvice: `For ${host}, give the workflow the permission "packages: write". For another registry, sign in with docker/login-action in an earlier step.`,
  };
}

/** A commit that an input names, with no pull request, could be any fork's. Only GitHub can tell. */
async function refuseUnknownCommit(inputs: Inputs, { pr, repo }: WorkflowEvent): Promise<string | undefined> {
  const { sha } = inputs;
  if (pr || !sha) return undefined;
  const credentials = credentialsOf(inputs) ?? { apiUrl: process.env.GITHUB_API_URL };
  if (await isOwnCommit(credentials, { repo, ref: sha, sha })) return undefined;
  return `${sha} could be a fork's commit, and a fork gets no build in a job that holds secrets. Name a branch's last commit, or a commit of the default branch.`;
}

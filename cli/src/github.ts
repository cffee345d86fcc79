import { type Environment, type GitHubCredentials, RolloutError, updatePullRequest } from '@slipway/core';
import { printable } from './text.ts';

/** Without a token, GitHub is never called. */
export function gitHubCredentials(): GitHubCredentials | undefined {
  const { GITHUB_TOKEN: token, GITHUB_API_URL: apiUrl, GITHUB_SERVER_URL: serverUrl } = process.env;
  return token ? { token, apiUrl, serverUrl } : undefined;
}

/** Keeps the Action's comment true after a change made here. `removed` says why the environment is gone. */
export async function updateComment(environment: Environment, removed?: string): Promise<void> {
  const credentials = gitHubCredentials();
  if (!credentials) return;
  for (const warning of await updatePullRequest(credentials, environment, { removed }))
    console.error(printable(warning));
}

/** A failed rollout changes the environment too. */
export async function updateCommentAndRethrow(error: unknown): Promise<never> {
  if (error instanceof RolloutError && error.aftermath.environment) await updateComment(error.aftermath.environment);
  throw error;
}
